apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: refuses}
spec:
  steps:
    - try:
        - apply:
            resource:
              apiVersion: example.com/v1alpha1
              kind: Foo
              metadata: {name: web}
              spec: {deploymentName: front, replicas: -1}
            expect:
              - check: {"(contains($error, 'spec.replicas'))": true}
        - error:
            resource: {apiVersion: apps/v1, kind: Deployment}
