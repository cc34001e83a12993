apiVersion: rehearse/v1
kind: Scenario
name: the paused annotation holds the mail back
controller: mailgun
tags: [paused]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata:
        name: hello
        annotations: {cluster.x-k8s.io/paused: ""}
      spec: {priority: Urgent, request: "Three nodes, by Friday.", requester: dev@example.com}
    ownedBy: cluster/hello
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Paused, status: "True", reason: Paused}]
  - expectMail: {count: 0}
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Paused, status: "False", reason: NotPaused}]
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a move between management clusters, paused throughout, keeps the receipt
controller: mailgun
tags: [paused, restore]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - patch: {object: cluster/hello, merge: {spec: {paused: true}}}
  - restore: {}
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Paused, status: "True", reason: Paused}]
  - patch: {object: cluster/hello, merge: {spec: {paused: false}}}
  - expect: {object: mailguncluster/hello, match: {status: {initialization: {provisioned: true}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a Cluster that is being deleted gets no mail
controller: mailgun
tags: [delete]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - patch: {object: cluster/hello, merge: {metadata: {finalizers: [cluster.cluster.x-k8s.io]}}}
  - delete: cluster/hello
  - apply: ../../../scenarios/mailgun/objects/request.yaml
    ownedBy: cluster/hello
  - expect:
      object: mailguncluster/hello
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: Deleting}]
  - patch: {object: cluster/hello, merge: {metadata: {finalizers: null}}}
  - expectGone: mailguncluster/hello
  - expectMail: {count: 0}
---
apiVersion: rehearse/v1
kind: Scenario
name: the subject names the Cluster, and others' conditions stay
controller: mailgun
tags: [create]
given: ../../../scenarios/mailgun/objects/cluster.yaml
steps:
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello-x7k2p}
      spec: {priority: Urgent, request: "Three nodes, by Friday.", requester: dev@example.com}
    ownedBy: cluster/hello
  - expectMail: {count: 1, subject: "[Urgent] New Cluster hello requested"}
  - patch:
      object: mailguncluster/hello-x7k2p
      subresource: status
      merge:
        status:
          conditions: [{type: Audited, status: "True", reason: Done, message: "", lastTransitionTime: "2000-01-01T00:00:00Z"}]
  - expect:
      object: mailguncluster/hello-x7k2p
      match:
        status:
          conditions: [{type: Audited, status: "True"}, {type: Ready, status: "True"}]
---
apiVersion: rehearse/v1
kind: Scenario
name: templates are stored, and send nothing
controller: mailgun
tags: [create]
steps:
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunClusterTemplate
      metadata: {name: usual}
      spec:
        template:
          metadata: {labels: {team: checkout}}
          spec: {requester: dev@example.com}
  - expect:
      object: mailgunclustertemplate/usual
      match: {spec: {template: {metadata: {labels: {team: checkout}}, spec: {requester: dev@example.com}}}}
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunMachineTemplate
      metadata: {name: usual}
      spec:
        template:
          metadata: {labels: {team: checkout}}
          spec: {requester: dev@example.com}
  - expect:
      object: mailgunmachinetemplate/usual
      match: {spec: {template: {metadata: {labels: {team: checkout}}, spec: {requester: dev@example.com}}}}
  - expectMail: {count: 0}
