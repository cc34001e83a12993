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
---
apiVersion: rehearse/v1
kind: Scenario
name: a key Secret is empty
controller: sealed-secrets
given:
  - apiVersion: v1
    kind: Secret
    metadata: {name: empty-key, namespace: sealed-secrets-system, labels: {sealedsecrets.bitnami.com/sealed-secrets-key: active}}
steps:
  - apply: ../sealed/first.json
