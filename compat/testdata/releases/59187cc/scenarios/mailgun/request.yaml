apiVersion: rehearse/v1
kind: Scenario
name: a cluster is requested by one mail
controller: mailgun
tags: [create]
steps:
  - apply:
      apiVersion: cluster.x-k8s.io/v1beta2
      kind: Cluster
      metadata: {name: hello}
      spec:
        infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MailgunCluster, name: hello}
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello}
      spec: {priority: Urgent, request: "Three nodes, by Friday.", requester: dev@example.com}
    ownedBy: cluster/hello
  - expectMail:
      count: 1
      from: dev@example.com
      to: ops@example.com
      subject: "[Urgent] New Cluster hello requested"
      text: "Hello! One cluster please.\n\nThree nodes, by Friday."
  - expect: {object: mailguncluster/hello, cel: 'self.status.messageID != ""'}
