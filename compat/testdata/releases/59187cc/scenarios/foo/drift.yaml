apiVersion: rehearse/v1
kind: Scenario
name: drift is undone, and what others added is kept
controller: foo
tags: [update, drift]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - patch:
      object: deployment/web
      merge:
        metadata:
          annotations: {example.org/team: checkout}
        spec: {replicas: 0, revisionHistoryLimit: 3}
  - expect:
      object: deployment/web
      match:
        metadata:
          annotations: {example.org/team: checkout}
        spec: {replicas: 1, revisionHistoryLimit: 3}
---
apiVersion: rehearse/v1
kind: Scenario
name: a deleted Deployment comes back
controller: foo
tags: [delete, drift]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - capture: {as: FIRST, object: deployment/web, path: metadata.uid}
  - delete: deployment/web
  - expect:
      object: deployment/web
      ownedBy: foo/web
      cel: self.metadata.uid != "${FIRST}"
