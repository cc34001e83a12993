apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: smoke}
spec:
  steps:
    - try:
        - script:
            content: kubectl create job probe --image busybox --namespace "$NAMESPACE" -- false
        - assert:
            resource: {apiVersion: batch/v1, kind: Job, metadata: {name: probe}, status: {succeeded: 1}}
