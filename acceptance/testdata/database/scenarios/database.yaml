apiVersion: rehearse/v1
kind: Scenario
name: a database is billed for as long as it lives
controller: database
steps:
  - apply: {apiVersion: example.com/v1, kind: Database, metadata: {name: orders}, spec: {size: 1}}
  - expect: {object: statefulset/orders, ownedBy: database/orders, match: {spec: {replicas: 1}}}
  - expectCalls: {mock: billing, route: open, count: 1, match: {plan: basic}}
  - restart: {}
  - patch: {object: databases.v1.example.com/orders, merge: {spec: {size: 3}}}
  - expect: {object: database/orders, match: {status: {ready: 3}}}
  - delete: database/orders
  - expectGone: statefulset/orders
  - expectCalls: {mock: billing, route: close, count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a crash after opening an account opens no second one
controller: database
steps:
  - fault: {when: {mock: billing, route: open}, do: crash-after}
  - apply: {apiVersion: example.com/v1, kind: Database, metadata: {name: orders}, spec: {size: 1}}
  - expect: {object: database/orders, match: {metadata: {annotations: {example.com/account: acct-1}}, status: {ready: 1}}}
  - expectCalls: {mock: billing, route: open, count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: versions are converted, whether the controller is up or not
controller: database
given:
  - {apiVersion: example.com/v2, kind: Database, metadata: {name: even}, spec: {members: 2}}
steps:
  - expect: {object: databases.v1.example.com/even, match: {spec: {size: 2}}}
  - apply: {apiVersion: example.com/v2, kind: Database, metadata: {name: refused}, spec: {members: 4}}
    rejected: {message: the size must be odd}
  - apply: {apiVersion: example.com/v1, kind: Database, metadata: {name: odd}, spec: {size: 1}}
  - restore: {}
  - expect: {object: databases.v2.example.com/odd, match: {spec: {members: 1}}}
  - expect: {object: statefulset/even, match: {spec: {replicas: 2}}}
