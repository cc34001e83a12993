apiVersion: rehearse/v1
kind: Scenario
name: every field of the format
description: |
  Marshal writes this file as it stands.
  Grüße, 你好, مرحبا
controller: [foo, mailgun]
tags: [create, "2026"]
backends: [fake, kind]
env: {URL: "${mocks.mail.url}"}
args: ["--verbose"]
workloads: manual
simulate: [delays, node]
allow:
  - check: idempotent
    kind: Foo
    verbs: [patch]
    path: status.availableReplicas
    because: it is a heartbeat
checks: [effects]
seed: 7
recoverWithin: 1h
given:
  - apiVersion: v1
    kind: ConfigMap
    metadata: {name: settings}
    data: {answer: "yes", mode: "010", mood: "\U0001F600"}
    ownedBy: foo/web
steps:
  - name: a Foo appears
    apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 2}
    ownedBy: cluster/c
    settle: false
  - patch: {object: foo/web, subresource: status, merge: {status: {ratio: 0.5, unset: null}}}
    rejected: {reason: Invalid, message: unknown field}
  - patch: {object: foo/web, json: [{op: add, path: /spec/replicas, value: 3}]}
  - patch: {object: deploy/web, strategic: {spec: {paused: true}}}
  - capture: {as: size, object: foo/web, path: spec.replicas}
    within: 1m
  - expect: {object: deploy/web, namespace: other, ownedBy: foo/web, unchanged: true}
    within: 30s
    holds: 1m30s
  - expect:
      kind: pods
      labels: {app: nginx}
      count: "${size}"
      ownedBy: none
      match: {metadata: {finalizers: {"$contains": [a]}}}
      cel: has(self.spec)
  - expectEvent: {object: foo/web, type: Normal, reason: Synced, message: synced, count: 1}
  - expectCalls: {mock: mail, route: send, count: 0, match: {subject: hello}}
  - expectMail: {count: 1, from: a@example.com, to: [b@example.com], subject: hello, text: there}
  - mock: {name: mail, route: send, status: 500, accept: true, break: cut}
  - mock:
      name: mail
      route: events
      replies: [{headers: {A: b}, json: {}, lag: 0s, retention: 1h}, {body: text}, {}]
  - fault:
      when: {controller: foo, verb: patch, kind: Foo, name: web, subresource: status, nth: 2}
      do: error
      code: 429
      times: 2
  - fault: {when: {mock: mail, route: send}, do: delay, for: 5s}
  - wait: 24h
  - stop: foo
  - start: {}
  - restart: {}
  - restore: {}
  - delete: {object: foo/web, cascade: foreground}
  - expectGone: foo/web
