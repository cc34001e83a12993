apiVersion: rehearse/v1
kind: Scenario
name: the backends end in different states
controller: foo
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
  - capture: {as: version, object: configmap/first, path: metadata.resourceVersion}
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 0}}
  - patch: {object: foo/web, merge: {metadata: {labels: {"seen-${version}": there}}}}
  - expect: deployment/web
---
apiVersion: rehearse/v1
kind: Scenario
name: the backends give different verdicts
controller: foo
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: first}}
  - expect: {object: configmap/first, cel: self.metadata.creationTimestamp.startsWith('2000-')}
    within: 1s
