apiVersion: rehearse/v1
kind: Scenario
name: mail
controller: mailgun
steps:
  - apply:
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: hello}
      spec:
        infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MailgunCluster, name: hello}
  - expectCalls: {mock: mail, route: send, count: 0}
  - expectMail: {count: 0, to: ops@example.com}
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello}
      spec: {priority: Urgent, request: Three nodes, requester: dev@example.com}
    ownedBy: cluster/hello
  - expectMail: {count: 1, from: dev@example.com, to: ops@example.com, text: Three nodes}
  - expectMail: {count: 0, to: dev@example.com} # never there
