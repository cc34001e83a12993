apiVersion: rehearse/v1
kind: Scenario
name: a Foo gets a Deployment, and scales it
controller: foo-tutorial
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - expect: {object: deployment/web, ownedBy: foo/web}
  - patch: {object: foo/web, merge: {spec: {replicas: 2}}}
  - expect: {object: foo/web, match: {status: {availableReplicas: 2}}}
