apiVersion: rehearse/v1
kind: Scenario
name: a stranger's Deployment is left alone until it goes
controller: foo
tags: [conflict]
given: objects/stranger.yaml
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - expect: {object: deployment/web, ownedBy: none, unchanged: true}
  - expectEvent:
      object: foo/web
      type: Warning
      reason: ErrResourceExists
      message: Resource "web" already exists and is not managed by Foo
  - expect:
      object: foo/web
      match:
        status:
          conditions: [{type: Synced, status: "False", reason: ErrResourceExists}]
  - delete: deployment/web
  - expect: {object: deployment/web, ownedBy: foo/web}
