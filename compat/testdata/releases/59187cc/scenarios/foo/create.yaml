apiVersion: rehearse/v1
kind: Scenario
name: a synced Foo says so in its status and in an event
controller: foo
tags: [create]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - expect:
      object: foo/web
      match:
        status:
          conditions: [{type: Synced, status: "True", reason: Synced}]
  - expectEvent: {object: foo/web, type: Normal, reason: Synced, message: Foo synced successfully}
---
apiVersion: rehearse/v1
kind: Scenario
name: a Foo with no deploymentName is reported, and waits for one
controller: foo
tags: [create, update]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: "", replicas: 1}
  - expect:
      object: foo/web
      match:
        status:
          conditions: [{type: Synced, status: "False", reason: ErrInvalidDeploymentName}]
  - expectEvent: {object: foo/web, type: Warning, reason: ErrInvalidDeploymentName}
  - expect: {kind: Deployment, count: 0}
  - patch: {object: foo/web, merge: {spec: {deploymentName: web}}}
  - expect: {object: deployment/web, ownedBy: foo/web}
---
apiVersion: rehearse/v1
kind: Scenario
name: a Foo whose name does not fit in a label gets its Deployment
controller: foo
tags: [create]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: a-name-that-is-a-good-deal-longer-than-the-sixty-three-characters-of-a-label}
      spec: {deploymentName: web, replicas: 1}
  - expect: {object: deployment/web, ownedBy: foo/a-name-that-is-a-good-deal-longer-than-the-sixty-three-characters-of-a-label}
