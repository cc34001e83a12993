apiVersion: rehearse/v1
kind: Scenario
name: a cluster is requested
controller: mailgun-tutorial
steps:
  - apply: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: hello}, spec: {paused: false}}
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello}
      spec: {priority: Urgent, request: Three nodes., requester: dev@example.com}
    ownedBy: cluster/hello
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a Foo gets a Deployment
controller: foo-tutorial
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - expect: {object: deployment/web, ownedBy: foo/web}
