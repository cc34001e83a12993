apiVersion: rehearse/v1
kind: Scenario
name: a field differs
controller: foo
tags: [wrong]
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - expect: {object: deployment/web, match: {spec: {replicas: 3}}}
---
apiVersion: rehearse/v1
kind: Scenario
name: it is for another backend
controller: foo
backends: [kind]
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - expect: deployment/web
---
apiVersion: rehearse/v1
kind: Scenario
name: the tutorial warns
controller: foo-tutorial
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - expect: deployment/web
---
apiVersion: rehearse/v1
kind: Scenario
name: a finding is waived
controller: foo-tutorial
allow: [{check: idempotent, kind: Foo, verbs: [update], because: the tutorial always writes status}]
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - expect: deployment/web
