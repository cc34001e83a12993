apiVersion: rehearse/v1
kind: Scenario
name: a rival's write just before a scale is not lost
controller: foo
tags: [update, conflict, fault]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - fault: {when: {verb: update, kind: Deployment}, do: conflict}
  - patch: {object: foo/web, merge: {spec: {replicas: 2}}}
  - expect:
      object: deployment/web
      match: {spec: {replicas: 2}}
      cel: '"rehearse.invalid/rival" in self.metadata.labels'
---
apiVersion: rehearse/v1
kind: Scenario
name: a create that fails twice is retried
controller: foo
tags: [create, fault]
steps:
  - fault: {when: {verb: create, kind: Deployment}, do: error, code: 503, times: 2}
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - expect: {object: deployment/web, ownedBy: foo/web}
---
apiVersion: rehearse/v1
kind: Scenario
name: a crash in the middle of a rename leaves no old Deployment
controller: foo
tags: [update, restart, fault]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - fault: {when: {verb: delete, kind: Deployment}, do: crash-before}
  - patch: {object: foo/web, merge: {spec: {deploymentName: shop}}}
  - expectGone: deployment/web
  - expect: {object: deployment/shop, ownedBy: foo/web}
---
apiVersion: rehearse/v1
kind: Scenario
name: a slow first list of Deployments makes no second one
controller: foo
tags: [restart, fault]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - fault: {when: {verb: list, kind: Deployment}, do: delay, for: 500ms}
  - restart: {}
  - expect: {object: deployment/web, unchanged: true}
  - expect: {object: foo/web, unchanged: true}
