apiVersion: rehearse/v1
kind: Scenario
name: lifecycle
controller: sealed-secrets
steps:
  - apply: ../sealed/first.json
  - expect: {object: secret/login, ownedBy: sealedsecret/login, match: {stringData: {token: first}}}
  - expect: {object: sealedsecret/login, match: {status: {conditions: [{type: Synced, status: "True"}]}}}
  - apply: ../sealed/second.json
  - expect: {object: secret/login, match: {stringData: {token: second}}}
  - delete: sealedsecret/login
  - expectGone: secret/login
