apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  creationTimestamp: "2000-01-01T00:00:01Z"
  generation: 1
  name: hello
  namespace: default
  resourceVersion: "103"
  uid: b4ed1c18-08ca-433d-934a-885026ab5287
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: MailgunCluster
    name: hello
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MailgunCluster
metadata:
  annotations:
    mailgun.infrastructure.cluster.x-k8s.io/started: "2000-01-01T00:00:02.1Z"
    mailgun.infrastructure.cluster.x-k8s.io/token: c9bc5787-ca4e-4b3d-9c4e-24a188cf434c
  creationTimestamp: "2000-01-01T00:00:02Z"
  generation: 1
  name: hello
  namespace: default
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Cluster
    name: hello
    uid: b4ed1c18-08ca-433d-934a-885026ab5287
  resourceVersion: "106"
  uid: c9bc5787-ca4e-4b3d-9c4e-24a188cf434c
spec:
  priority: Urgent
  request: Three nodes, by Friday.
  requester: dev@example.com
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:00:02Z"
    message: Mailgun may have taken the mail; waiting for its events to tell
    observedGeneration: 1
    reason: Unconfirmed
    status: Unknown
    type: Ready
  - lastTransitionTime: "2000-01-01T00:00:02Z"
    message: ""
    observedGeneration: 1
    reason: NotPaused
    status: "False"
    type: Paused
