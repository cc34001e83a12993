apiVersion: rehearse/v1
kind: Scenario
name: a Cluster is requested by one mail
controller: mailgun-tutorial
given:
  - apiVersion: cluster.x-k8s.io/v1beta2
    kind: Cluster
    metadata: {name: hello}
    spec:
      infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MailgunCluster, name: hello}
steps:
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello}
      spec: {priority: Urgent, request: Three nodes., requester: dev@example.com}
    ownedBy: cluster/hello
  - expectMail: {count: 1, subject: "[Urgent] New Cluster hello requested"}
