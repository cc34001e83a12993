apiVersion: rehearse/v1
kind: Scenario
name: the controller never calls the API
controller: silent
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
  - expect: configmap/note
