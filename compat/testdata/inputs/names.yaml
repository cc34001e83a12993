apiVersion: rehearse/v1
kind: Scenario
name: each check can be waived
controller: foo
checks: [effects, recovers, repairs]
allow:
  - {check: settles, because: its name was released}
  - {check: idempotent, because: its name was released}
  - {check: ownership, because: its name was released}
  - {check: cleanup, because: its name was released}
  - {check: rbac, because: its name was released}
  - {check: alive, because: its name was released}
  - {check: cache, because: its name was released}
  - {check: effects, because: its name was released}
  - {check: recovers, because: its name was released}
  - {check: repairs, because: its name was released}
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - expect: deployment/web
---
apiVersion: rehearse/v1
kind: Scenario
name: the fault ${fault} strikes a call
controller: foo
cases: [{fault: error}, {fault: conflict}, {fault: lost-reply}, {fault: crash-before}, {fault: crash-after}]
steps:
  - fault: {when: {kind: Foo, subresource: status}, do: "${fault}"}
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - expect: {object: foo/web, match: {status: {availableReplicas: 1}}}
---
apiVersion: rehearse/v1
kind: Scenario
name: the fault delay strikes a call
controller: foo-runtime
steps:
  - fault: {when: {verb: create, kind: Deployment}, do: delay, for: 5s}
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - expect: deployment/web
---
apiVersion: rehearse/v1
kind: Scenario
name: the fault ${fault} strikes a watch
controller: foo
cases: [{fault: stale}, {fault: drop-watch}, {fault: rewind}]
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - fault: {when: {kind: Deployment}, do: "${fault}"}
  - delete: deployment/web
  - expect: {object: deployment/web, ownedBy: foo/web}
---
apiVersion: rehearse/v1
kind: Scenario
name: a step that needs nothing may be written in short
controller: foo
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: 1}}
  - stop
  - start: {}
  - restart:
  - expect: deployment/web
---
apiVersion: rehearse/v1
kind: Scenario
name: the Mailgun controller reads its variables
controller: mailgun
env:
  MAILGUN_DOMAIN: mail.example.org
  MAILGUN_API_KEY: a-key-for-the-mock
  MAILGUN_API_BASE: ${mocks.mail.url}
  MAILGUN_RESEND_AFTER: 2m
  MAIL_RECIPIENT: night@example.org
steps:
  - mock: {name: mail, route: send, replies: [{status: 500}, {}]}
  - apply: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: hello}, spec: {paused: false}}
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello}
      spec: {request: Three nodes., requester: dev@example.com}
    ownedBy: cluster/hello
  - expectMail: {count: 1, to: night@example.org}
    within: 5m
  - expect: {object: mailguncluster/hello, cel: "self.status.messageID.endsWith('@mail.example.org>')"}
---
apiVersion: rehearse/v1
kind: Scenario
name: under ${fault} a send has its effect or not, and its caller cannot tell
controller: mailgun
cases: [{fault: error, mails: 0}, {fault: crash-before, mails: 0}, {fault: lost-reply, mails: 1}, {fault: crash-after, mails: 1}]
recoverWithin: 10s
steps:
  - mock: {name: mail, route: send, lag: 20m}
  - fault: {when: {mock: mail, route: send}, do: "${fault}"}
  - apply: {apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: hello}, spec: {paused: false}}
  - apply:
      apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
      kind: MailgunCluster
      metadata: {name: hello}
      spec: {request: Three nodes., requester: dev@example.com}
    ownedBy: cluster/hello
  - expect: {object: mailguncluster/hello, match: {status: {conditions: [{type: Ready, reason: Unconfirmed}]}}}
  - expectMail: {count: "${mails}"}
---
apiVersion: rehearse/v1
kind: Scenario
name: a conflict leaves the rival's label
controller: foo
steps:
  - fault: {when: {kind: Foo, subresource: status}, do: conflict}
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web}}
  - expect: {object: foo/web, cel: "'rehearse.invalid/rival' in self.metadata.labels"}
