apiVersion: rehearse/v1
kind: Scenario
name: a step that does not exist
controller: foo
steps:
  - juggle: foo/web
