apiVersion: rehearse/v1
kind: Scenario
name: first
controller: foo
tags: [a]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
  - expect: configmap/note
---
apiVersion: rehearse/v1
kind: Scenario
name: second
controller: foo
tags: [b]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
  - expect: configmap/note
---
apiVersion: rehearse/v1
kind: Scenario
name: third
controller: mailgun
tags: [c]
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: note}}
  - expect: configmap/note
