apiVersion: rehearse/v1
kind: Scenario
name: a line break in the priority adds no header
controller: mailgun
tags: [headers]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello}
      spec: {priority: "Urgent\r\nBcc: eve@example.org", requester: dev@example.com}
    ownedBy: cluster/hello
  - expectMail:
      count: 1
      to: ops@example.com
      subject: "[Urgent Bcc: eve@example.org] New Cluster hello requested"
---
apiVersion: rehearse/v1
kind: Scenario
name: a requester with a line break is reported and sends nothing
controller: mailgun
tags: [headers]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello}
      spec: {requester: "dev@example.com\nBcc: eve@example.org"}
    ownedBy: cluster/hello
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: InvalidRequester}]
  - expectMail: {count: 0}
  - patch: {object: mailguncluster/hello, merge: {spec: {requester: dev@example.com}}}
  - expectMail: {count: 1, subject: "[Normal] New Cluster hello requested"}
