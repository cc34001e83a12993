apiVersion: rehearse/v1
kind: Scenario
name: an orphaned Deployment outlives its Foo, and a namesake does not take it
controller: foo
tags: [orphan, conflict, recreate]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - delete: {object: foo/web, cascade: orphan}
  - expectGone: foo/web
  - expect: {object: deployment/web, ownedBy: none}
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 2}
  - expectEvent: {object: foo/web, type: Warning, reason: ErrResourceExists}
  - expect: {object: deployment/web, ownedBy: none, match: {spec: {replicas: 1}}}
