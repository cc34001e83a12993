apiVersion: rehearse/v1
kind: Scenario
name: a Foo that is being deleted in the foreground gets no new Deployment
controller: foo
tags: [delete]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web, finalizers: [example.org/hold]}
      spec: {deploymentName: web, replicas: 0}
  - delete: {object: foo/web, cascade: foreground}
  - expectGone: deployment/web
  - expect: {object: foo/web, cel: has(self.metadata.deletionTimestamp)}
  - patch: {object: foo/web, merge: {metadata: {finalizers: null}}}
  - expectGone: foo/web
---
apiVersion: rehearse/v1
kind: Scenario
name: a Foo recreated under its name gets a Deployment of its own
controller: foo
tags: [create, delete, recreate]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - delete: foo/web
    settle: false
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 2}
  - expect: {object: deployment/web, ownedBy: foo/web, match: {spec: {replicas: 2}}}
