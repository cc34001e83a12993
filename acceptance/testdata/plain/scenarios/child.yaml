apiVersion: rehearse/v1
kind: Scenario
name: a program that starts a process gets the real clock
controller: parent
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: any}}
  - expect: {object: configmap/any}
