apiVersion: rehearse/v1
kind: Scenario
name: a broker's pod joins
controller: broker
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a, labels: {app: broker}}}
  - expect: {object: pod/a, match: {metadata: {annotations: {example.com/member: member-a}}}}
