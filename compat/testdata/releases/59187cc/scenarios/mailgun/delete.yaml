apiVersion: rehearse/v1
kind: Scenario
name: a request goes with its Cluster, and a new one of that name is mailed afresh
controller: mailgun
tags: [delete, recreate]
given: objects/cluster.yaml
steps:
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - delete: cluster/hello
  - expectGone: mailguncluster/hello
  - expectMail: {count: 1}
  - apply: objects/cluster.yaml
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - expectMail: {count: 2}
