apiVersion: rehearse/v1
kind: Scenario
name: a mail that Mailgun refuses is reported until the spec changes
controller: mailgun
tags: [update, delivery]
given: objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, status: 400, json: {message: from parameter is not a valid address}}
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - expect:
      object: mailguncluster/hello
      cel: self.status.conditions.exists(c, c.reason == "Refused" && c.message.contains("not a valid address"))
  - mock: {name: mail, route: send, status: 200}
  - restart: {}
  - expectMail: {count: 0}
  - patch: {object: mailguncluster/hello, merge: {spec: {requester: lead@example.com}}}
  - expectMail: {count: 1, from: lead@example.com}
---
apiVersion: rehearse/v1
kind: Scenario
name: a rate limit is waited out
controller: mailgun
tags: [delivery]
given: objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, replies: [{status: 429}, {}]}
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
