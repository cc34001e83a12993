apiVersion: rehearse/v1
kind: Scenario
name: expiry
controller: expirer
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note, labels: {expires: daily}}}
  - wait: 23h
  - expect: {object: configmap/note, match: {metadata: {labels: {expires: daily}}}}
  - wait: 1h
  - expectGone: configmap/note
