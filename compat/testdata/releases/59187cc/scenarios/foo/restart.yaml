apiVersion: rehearse/v1
kind: Scenario
name: a change made while the controller is down is caught up with
controller: foo
tags: [update, restart]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - stop: {}
  - patch: {object: foo/web, merge: {spec: {replicas: 2}}}
  - expect: {object: deployment/web, match: {spec: {replicas: 1}}}
  - start: {}
  - expect: {object: deployment/web, match: {spec: {replicas: 2}}}
---
apiVersion: rehearse/v1
kind: Scenario
name: a restored Foo keeps its Deployment and regains its status
controller: foo
tags: [restore]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - restore: {}
  - expect: {kind: Deployment, count: 1, ownedBy: foo/web}
  - expect: {object: foo/web, match: {status: {availableReplicas: 1}}}
---
apiVersion: rehearse/v1
kind: Scenario
name: a day of resyncs writes nothing and announces nothing
controller: foo
tags: [resync]
backends: [fake]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - wait: 24h
  - expect: {object: foo/web, unchanged: true}
  - expect: {object: deployment/web, unchanged: true}
  - expectEvent: {object: foo/web, reason: Synced, count: 1}
