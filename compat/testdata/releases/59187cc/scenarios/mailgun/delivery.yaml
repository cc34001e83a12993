apiVersion: rehearse/v1
kind: Scenario
name: a mail whose reply is lost is found in the events, not sent again
controller: mailgun
tags: [delivery, fault]
given: objects/cluster.yaml
steps:
  - fault: {when: {mock: mail, route: send}, do: lost-reply}
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a crash just after the send costs no second mail
controller: mailgun
tags: [delivery, restart, fault]
given: objects/cluster.yaml
steps:
  - fault: {when: {mock: mail, route: send}, do: crash-after}
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a crash just before the send delays the mail, and does not lose it
controller: mailgun
tags: [delivery, restart, fault]
env: {MAILGUN_RESEND_AFTER: 3s}
given: objects/cluster.yaml
steps:
  - fault: {when: {mock: mail, route: send}, do: crash-before}
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: events that are twenty minutes late are waited for
controller: mailgun
tags: [delivery]
backends: [fake]
given: objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, replies: [{status: 500, accept: true, lag: 20m}, {}]}
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - wait: 19m
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Ready, status: "Unknown", reason: Unconfirmed}]
  - wait: 15m
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a look-up that fails is not taken for absence
controller: mailgun
tags: [delivery]
backends: [fake]
given: objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, replies: [{status: 503}, {}]}
  - mock: {name: mail, route: events, status: 503}
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - wait: 2h
  - expectMail: {count: 0}
  - mock: {name: mail, route: events, status: 200}
  - wait: 10m
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
