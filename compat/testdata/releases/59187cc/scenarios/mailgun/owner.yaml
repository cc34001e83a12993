apiVersion: rehearse/v1
kind: Scenario
name: nothing is sent until a Cluster owns the request
controller: mailgun
tags: [create, missing-owner]
given: objects/cluster.yaml
steps:
  - apply: objects/request.yaml
  - expectMail: {count: 0}
  - expect: {object: mailguncluster/hello, match: {status: null}}
  - name: Cluster API adopts it
    apply: objects/request.yaml
    ownedBy: cluster/hello
  - expectMail: {count: 1}
  - expect:
      object: mailguncluster/hello
      match:
        status:
          initialization: {provisioned: true}
          conditions: [{type: Ready, status: "True"}, {type: Paused, status: "False"}]
---
apiVersion: rehearse/v1
kind: Scenario
name: a paused Cluster holds the mail back
controller: mailgun
tags: [update, paused]
given: objects/cluster.yaml
steps:
  - patch: {object: cluster/hello, merge: {spec: {paused: true}}}
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Paused, status: "True", reason: Paused}]
  - expectMail: {count: 0}
  - patch: {object: cluster/hello, merge: {spec: {paused: false}}}
  - expectMail: {count: 1}
