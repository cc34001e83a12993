# The times in these objects count from the start of the virtual clock.
apiVersion: rehearse/v1
kind: Scenario
name: a stored receipt stands, with its status and without
controller: mailgun
given: objects/sent.yaml
steps:
  - expect: &sent
      object: mailguncluster/hello
      match:
        spec: {priority: Urgent, request: "Three nodes, by Friday.", requester: dev@example.com}
        status:
          messageID: <76f6fa0b5bcddb71.1@mg.example.com>
          initialization: {provisioned: true}
          conditions: [{type: Ready, status: "True", reason: Sent}]
  - restore: {}
  - expect: *sent
  - expectMail: {count: 0}
    holds: 1h
---
apiVersion: rehearse/v1
kind: Scenario
name: a stored refusal stands until the request changes
controller: mailgun
given: objects/refused.yaml
steps:
  - expectMail: {count: 0}
    holds: 1h
  - expect:
      object: mailguncluster/hello
      match: {status: {conditions: [{type: Ready, reason: Refused, message: "Mailgun answered 400: Bad Request"}]}}
  - patch: {object: mailguncluster/hello, merge: {spec: {request: Two nodes.}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a stored time to retry is waited for
controller: mailgun
given: objects/postponed.yaml
steps:
  - expectMail: {count: 0}
    holds: 4m
  - expectMail: {count: 1}
    within: 2m
---
apiVersion: rehearse/v1
kind: Scenario
name: a stored intent is waited for, and its token is used again
controller: mailgun
given: objects/unconfirmed.yaml
steps:
  - expectMail: {count: 0}
    holds: 29m
  - expectCalls: {mock: mail, route: send, count: 1, match: {"v:delivery-token": c9bc5787-ca4e-4b3d-9c4e-24a188cf434c}}
    within: 2m
---
apiVersion: rehearse/v1
kind: Scenario
name: a stored machine and stored templates stay as they are
controller: mailgun
given: objects/machine.yaml
steps:
  - restore: {}
  - expect:
      object: mailgunmachine/worker
      match:
        spec: {priority: Urgent, request: Plenty of memory., providerID: "mailgun://a02d7f82def3b7b5.1@mg.example.com"}
        status: {messageID: <a02d7f82def3b7b5.1@mg.example.com>, initialization: {provisioned: true}}
  - expect:
      object: mailgunclustertemplate/usual
      match: &usual
        spec: {template: {metadata: {labels: {team: web}}, spec: {priority: Normal, request: The usual., requester: dev@example.com}}}
  - expect: {object: mailgunmachinetemplate/usual, match: *usual}
  - expectMail: {count: 0}
    holds: 1h
