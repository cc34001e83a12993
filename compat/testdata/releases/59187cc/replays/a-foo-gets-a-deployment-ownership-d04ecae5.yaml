apiVersion: rehearse/v1
kind: Scenario
name: a Foo gets a Deployment (ownership d04ecae5)
description: "apply foo/web; delete foo/web (foreground); foo-tutorial created deployment/web for foo/web, which it knew was being deleted"
controller: foo-tutorial
seed: 1
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - delete: {object: foo/web, cascade: foreground}
