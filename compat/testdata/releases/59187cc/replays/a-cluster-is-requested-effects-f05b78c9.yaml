apiVersion: rehearse/v1
kind: Scenario
name: a cluster is requested (effects f05b78c9)
description: "apply cluster/hello; apply mailguncluster/hello; mail accepted; restore; mail accepted again"
controller: mailgun-tutorial
checks: [effects, recovers]
seed: 1
steps:
  - apply:
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: hello}
      spec: {paused: false}
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello}
      spec: {priority: Urgent, request: Three nodes., requester: dev@example.com}
    ownedBy: cluster/hello
  - restore: {}
