apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata:
  creationTimestamp: "2000-01-01T00:00:01Z"
  generation: 1
  name: hello
  namespace: default
  resourceVersion: "107"
  uid: b4ed1c18-08ca-433d-934a-885026ab5287
spec:
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: MailgunCluster
    name: hello
status:
  initialization:
    infrastructureProvisioned: true
---
apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  creationTimestamp: "2000-01-01T00:00:02Z"
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: hello
  name: worker
  namespace: default
  resourceVersion: "109"
  uid: 1ce1a7a3-6ced-465c-918f-fcc9b789b753
spec:
  bootstrap:
    configRef:
      apiGroup: bootstrap.cluster.x-k8s.io
      kind: KubeadmConfig
      name: worker
    dataSecretName: worker
  clusterName: hello
  infrastructureRef:
    apiGroup: infrastructure.cluster.x-k8s.io
    kind: MailgunMachine
    name: worker
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MailgunMachine
metadata:
  annotations:
    mailgun.infrastructure.cluster.x-k8s.io/message-id: <a02d7f82def3b7b5.1@mg.example.com>
  creationTimestamp: "2000-01-01T00:00:03Z"
  generation: 2
  labels:
    cluster.x-k8s.io/cluster-name: hello
  name: worker
  namespace: default
  ownerReferences:
  - apiVersion: cluster.x-k8s.io/v1beta2
    blockOwnerDeletion: true
    controller: true
    kind: Machine
    name: worker
    uid: 1ce1a7a3-6ced-465c-918f-fcc9b789b753
  resourceVersion: "113"
  uid: 3ffbfb34-aa6e-44b9-85f5-5087b24cea8b
spec:
  priority: Urgent
  providerID: mailgun://a02d7f82def3b7b5.1@mg.example.com
  request: Plenty of memory.
  requester: dev@example.com
status:
  conditions:
  - lastTransitionTime: "2000-01-01T00:00:05Z"
    message: ""
    observedGeneration: 2
    reason: Sent
    status: "True"
    type: Ready
  - lastTransitionTime: "2000-01-01T00:00:03Z"
    message: ""
    observedGeneration: 2
    reason: NotPaused
    status: "False"
    type: Paused
  initialization:
    provisioned: true
  messageID: <a02d7f82def3b7b5.1@mg.example.com>
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MailgunClusterTemplate
metadata:
  creationTimestamp: "2000-01-01T00:00:06Z"
  generation: 1
  name: usual
  namespace: default
  resourceVersion: "114"
  uid: f6311baa-96f3-40c0-b420-b20101ef155c
spec:
  template:
    metadata:
      labels:
        team: web
    spec:
      priority: Normal
      request: The usual.
      requester: dev@example.com
---
apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MailgunMachineTemplate
metadata:
  creationTimestamp: "2000-01-01T00:00:07Z"
  generation: 1
  name: usual
  namespace: default
  resourceVersion: "115"
  uid: 949ebde9-b182-4ec0-8889-c8a7cc7b3fc1
spec:
  template:
    metadata:
      labels:
        team: web
    spec:
      priority: Normal
      request: The usual.
      requester: dev@example.com
