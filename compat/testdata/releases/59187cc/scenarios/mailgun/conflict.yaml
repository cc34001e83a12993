apiVersion: rehearse/v1
kind: Scenario
name: a rival's write just before the receipt costs neither of them
controller: mailgun
tags: [conflict, fault]
given: objects/cluster.yaml
steps:
  - name: the first patch is the intent, the second the receipt
    fault: {when: {verb: patch, kind: MailgunCluster, subresource: none, nth: 2}, do: conflict}
  - apply: objects/request.yaml
    ownedBy: cluster/hello
  - expect:
      object: mailguncluster/hello
      cel: ['"rehearse.invalid/rival" in self.metadata.labels', has(self.status.messageID)]
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a request that another system manages is left alone
controller: mailgun
tags: [conflict]
given: objects/cluster.yaml
steps:
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata:
        name: hello
        annotations: {cluster.x-k8s.io/managed-by: terraform}
      spec: {priority: Urgent, request: "Three nodes, by Friday.", requester: dev@example.com}
    ownedBy: cluster/hello
  - expectMail: {count: 0}
  - expect: {object: mailguncluster/hello, match: {status: null}}
