apiVersion: rehearse/v1
kind: Scenario
name: the build fails
controller: unbuildable
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
  - expect: configmap/note
