apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: yields}
spec:
  steps:
    - try:
        - script:
            content: kubectl create deployment front --image nginx:latest --replicas 0 --namespace "$NAMESPACE"
        - apply: {file: ../collects/foo.yaml}
        - assert:
            resource: {apiVersion: v1, kind: Event, type: Warning, reason: ErrResourceExists}
        - error:
            resource:
              apiVersion: apps/v1
              kind: Deployment
              metadata: {name: front, (ownerReferences != null): true}
