apiVersion: rehearse/v1
kind: Scenario
name: a Deployment outlasts the upgrade
controller: foo
steps:
  - apply: ../web.json
  - expect: {object: lease/foo-controller, namespace: foo-system}
  - upgrade: {}
  - expect: {object: lease/foo-runtime, namespace: foo-system}
  - expect: {object: deployment/web, unchanged: true}
