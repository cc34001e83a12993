apiVersion: rehearse/v1
kind: Scenario
name: the webhook refuses a name that no Deployment can have
controller: foo-runtime
tags: [webhook]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: Not_A_Name}
    rejected: {reason: Invalid, message: spec.deploymentName}
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - patch: {object: foo/web, merge: {spec: {deploymentName: Not_A_Name}}}
    rejected: {reason: Invalid, message: spec.deploymentName}
  - expect: {object: deployment/web, ownedBy: foo/web}
---
apiVersion: rehearse/v1
kind: Scenario
name: a bad name that got past the webhook is reported, and blocks no other edit
controller: foo-runtime
tags: [webhook]
given:
  - apiVersion: example.com/v1alpha1
    kind: Foo
    metadata: {name: web}
    spec: {deploymentName: Not_A_Name}
steps:
  - expect:
      object: foo/web
      match:
        status:
          conditions: [{type: Synced, status: "False", reason: ErrInvalidDeploymentName}]
  - patch: {object: foo/web, merge: {spec: {replicas: 2}}}
  - expect: {kind: Deployment, count: 0}
