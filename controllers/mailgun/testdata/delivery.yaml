apiVersion: rehearse/v1
kind: Scenario
name: a mail that was accepted with an unclear reply is sent once
controller: mailgun
tags: [delivery]
given: ../../../scenarios/mailgun/objects/cluster.yaml
cases:
  - {REPLY: {break: drop}}
  - {REPLY: {break: hang}}
  - {REPLY: {break: cut}}
  - {REPLY: {status: 500, accept: true}}
  - {REPLY: {json: {message: no ID}}}
steps:
  - mock: {name: mail, route: send, replies: ["${REPLY}", {}]}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - wait: 1h
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a mail that never arrived is sent again after the wait, and not before
controller: mailgun
tags: [delivery]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, replies: [{status: 500}, {}]}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - wait: 29m
  - expectMail: {count: 0}
  - wait: 2m
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: events that have expired cost a second mail, as delivery is at least once
controller: mailgun
tags: [delivery]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, replies: [{break: drop, lag: 1h}, {}]}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - stop: {}
  - wait: 25h
  - start: {}
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 2}
---
apiVersion: rehearse/v1
kind: Scenario
name: an intent survives a restore, with its token
controller: mailgun
tags: [delivery, restore]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, replies: [{break: drop, lag: 5m}, {}]}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - restore: {}
  - wait: 1h
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: another mail's event is no proof
controller: mailgun
tags: [delivery]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: other}
      spec: {priority: Urgent, request: "Three nodes, by Friday.", requester: dev@example.com}
    ownedBy: cluster/hello
  - mock: {name: mail, route: send, replies: [{status: 500}, {}]}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - wait: 10m
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Ready, status: "Unknown", reason: Unconfirmed}]
  - wait: 25m
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 2}
---
apiVersion: rehearse/v1
kind: Scenario
name: the mail carries the token
controller: mailgun
tags: [delivery]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - expectCalls:
      mock: mail
      route: send
      count: 1
      match: {"v:delivery-token": "${uid:mailguncluster/hello}"}
---
apiVersion: rehearse/v1
kind: Scenario
name: a pass that loses the lock does not send
controller: mailgun
tags: [delivery, conflict, fault]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - fault: {when: {verb: patch, kind: MailgunCluster, subresource: none}, do: conflict}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a receipt is stored at a second try, with no need of the events
controller: mailgun
tags: [delivery, fault]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - mock: {name: mail, route: events, status: 403}
  - fault: {when: {verb: patch, kind: MailgunCluster, subresource: none, nth: 2}, do: error}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a namesake does not inherit the receipt of a mail in flight
controller: mailgun
tags: [delivery, recreate, fault]
given: ../../../scenarios/mailgun/objects/cluster.yaml
cases: [{SUBRESOURCE: none}, {SUBRESOURCE: status}]
steps:
  - fault: {when: {verb: patch, kind: MailgunCluster, subresource: "${SUBRESOURCE}", nth: 2}, do: delay, for: 5s}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
    settle: false
  - expectMail: {count: 1}
  - wait: 1s
    settle: false
  - delete: mailguncluster/hello
    settle: false
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 2}
---
apiVersion: rehearse/v1
kind: Scenario
name: a message ID that is only in status counts as a receipt
controller: mailgun
tags: [delivery]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - stop: {}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - patch: {object: mailguncluster/hello, subresource: status, merge: {status: {messageID: <old@example.com>}}}
  - start: {}
  - restore: {}
  - expect: {object: mailguncluster/hello, match: {status: {messageID: <old@example.com>}}}
  - expectMail: {count: 0}
