apiVersion: rehearse/v1
kind: Scenario
name: an orphaned request keeps its receipt, and is not mailed again when adopted
controller: mailgun
tags: [orphan, missing-owner]
given: objects/cluster.yaml
steps:
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - delete: {object: cluster/hello, cascade: orphan}
  - expectGone: cluster/hello
  - expect: {object: mailguncluster/hello, ownedBy: none, cel: has(self.status.messageID)}
  - apply: objects/cluster.yaml
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - expectMail: {count: 1}
