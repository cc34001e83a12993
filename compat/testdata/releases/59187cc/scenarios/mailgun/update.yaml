apiVersion: rehearse/v1
kind: Scenario
name: an edit or a restart sends no second mail
controller: mailgun
tags: [update, restart]
given: objects/cluster.yaml
steps:
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - patch: {object: mailguncluster/hello, merge: {spec: {priority: Whenever}}}
  - restart: {}
  - expect: {object: mailguncluster/hello, unchanged: true}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a status that is wiped or lost in a restore comes back with no second mail
controller: mailgun
tags: [drift, restore]
given: objects/cluster.yaml
steps:
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - capture: {as: ID, object: mailguncluster/hello, path: status.messageID}
  - patch: {object: mailguncluster/hello, subresource: status, merge: {status: {messageID: null}}}
  - expect: {object: mailguncluster/hello, match: {status: {messageID: "${ID}"}}}
  - restore: {}
  - expect: {object: mailguncluster/hello, match: {status: {messageID: "${ID}"}}}
  - expectMail: {count: 1}
