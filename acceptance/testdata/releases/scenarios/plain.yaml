apiVersion: rehearse/v1
kind: Scenario
name: a Foo gets its Deployment
controller: foo
steps:
  - apply: ../web.json
  - expect: {object: deployment/web, ownedBy: foo/web}
