apiVersion: rehearse/v1
kind: Scenario
name: the wait for a rate limit outlasts a restart, and is capped
controller: mailgun
tags: [delivery]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - mock:
      name: mail
      route: send
      replies: [{status: 429, headers: {X-RateLimit-Reset: "99999999999999"}}, {}]
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: Postponed}]
  - restart: {}
  - wait: 14m
  - expectMail: {count: 0}
  - wait: 2m
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a refused mail is not offered again, even after a restore
controller: mailgun
tags: [delivery, restore]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, status: 400}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - mock: {name: mail, route: send, status: 200}
  - restore: {}
  - wait: 2h
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: Refused}]
  - expectMail: {count: 0}
---
apiVersion: rehearse/v1
kind: Scenario
name: a refused key is reported without the key, and tried again later
controller: mailgun
tags: [delivery]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, replies: [{status: 401, body: key-for-the-mock is revoked}, {}]}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: Postponed, message: "Mailgun answered 401: [hidden] is revoked"}]
  - wait: 6m
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
