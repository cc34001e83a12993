apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: scales}
spec:
  bindings:
    - {name: deployment, value: "(join('-', [$namespace, 'web']))"}
    - {name: replicas, value: 2}
  steps:
    - try:
        - apply:
            resource:
              apiVersion: example.com/v1alpha1
              kind: Foo
              metadata: {name: web}
              spec: {deploymentName: ($deployment), replicas: ($replicas)}
        - assert:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: ($deployment)}
              status: {readyReplicas: ($replicas)}
    - try:
        - patch:
            resource:
              apiVersion: example.com/v1alpha1
              kind: Foo
              metadata: {name: web}
              spec: {replicas: 3}
        - assert:
            resource:
              apiVersion: example.com/v1alpha1
              kind: Foo
              metadata: {name: web}
              status: {availableReplicas: 3}
        - script:
            env: [{name: NAME, value: ($deployment)}]
            content: kubectl get deployment "$NAME" --namespace "$NAMESPACE" --output 'jsonpath={.spec.replicas}'
            check: {($stdout): "3"}
