apiVersion: example.com/v1alpha1
kind: Foo
metadata: {name: web}
spec: {deploymentName: front, replicas: -1}
