apiVersion: rehearse/v1
kind: Scenario
name: the controller exits as it starts
controller: unstartable
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
  - expect: configmap/note
