apiVersion: chainsaw.kyverno.io/v1alpha1
kind: Test
metadata: {name: collects}
spec:
  steps:
    - try:
        - apply: {file: foo.yaml}
        - assert:
            resource: {apiVersion: v1, kind: Pod, metadata: {labels: {app: nginx}}, status: {phase: Running}}
        - delete:
            ref: {apiVersion: example.com/v1alpha1, kind: Foo, name: web}
        - error:
            resource: {apiVersion: apps/v1, kind: Deployment, metadata: {name: front}}
