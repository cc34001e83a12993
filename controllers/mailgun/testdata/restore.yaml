apiVersion: rehearse/v1
kind: Scenario
name: a restore while Mailgun hangs is not held to the half-done state before it
controller: mailgun
tags: [delivery, restore]
checks: [effects, recovers]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - mock: {name: mail, route: send, replies: [{break: hang}, {}]}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - restore: {}
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
