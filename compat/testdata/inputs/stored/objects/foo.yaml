apiVersion: example.com/v1alpha1
kind: Foo
metadata:
  creationTimestamp: "2000-01-01T00:00:01Z"
  generation: 1
  name: web
  namespace: default
  resourceVersion: "114"
  uid: 195bd501-574d-41f7-bec5-7ea821aa811f
spec:
  deploymentName: front
  replicas: 2
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2000-01-01T00:00:01Z"
    message: Foo synced successfully
    observedGeneration: 1
    reason: Synced
    status: "True"
    type: Synced
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2000-01-01T00:00:01Z"
  generation: 1
  labels:
    app: nginx
    controller: web
  name: front
  namespace: default
  ownerReferences:
  - apiVersion: example.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Foo
    name: web
    uid: 195bd501-574d-41f7-bec5-7ea821aa811f
  resourceVersion: "113"
  uid: 86ec185d-fe3a-4d95-a775-a00d012097ad
spec:
  progressDeadlineSeconds: 600
  replicas: 2
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: nginx
      controller: web
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: nginx
        controller: web
    spec:
      containers:
      - image: nginx:latest
        imagePullPolicy: IfNotPresent
        name: nginx
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 2
  conditions:
  - lastTransitionTime: "2000-01-01T00:00:01Z"
    lastUpdateTime: "2000-01-01T00:00:01Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2000-01-01T00:00:01Z"
    lastUpdateTime: "2000-01-01T00:00:01Z"
    message: ReplicaSet "front-6c7b669775" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 2
  replicas: 2
  updatedReplicas: 2
---
apiVersion: example.com/v1alpha1
kind: Foo
metadata:
  creationTimestamp: "2000-01-01T00:00:02Z"
  generation: 1
  name: a-name-that-is-longer-than-the-sixty-three-characters-that-a-label-may-hold
  namespace: default
  resourceVersion: "124"
  uid: ebc962fe-189c-4257-8a03-8a680a0a7796
spec:
  deploymentName: long
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2000-01-01T00:00:02Z"
    message: Foo synced successfully
    observedGeneration: 1
    reason: Synced
    status: "True"
    type: Synced
---
apiVersion: apps/v1
kind: Deployment
metadata:
  annotations:
    deployment.kubernetes.io/revision: "1"
  creationTimestamp: "2000-01-01T00:00:02Z"
  generation: 1
  labels:
    app: nginx
    controller: a-name-that-is-longer-than-the-sixty-three-character-111f05733c
  name: long
  namespace: default
  ownerReferences:
  - apiVersion: example.com/v1alpha1
    blockOwnerDeletion: true
    controller: true
    kind: Foo
    name: a-name-that-is-longer-than-the-sixty-three-characters-that-a-label-may-hold
    uid: ebc962fe-189c-4257-8a03-8a680a0a7796
  resourceVersion: "123"
  uid: 2f5e7972-0612-4ebd-94e6-8a9f645eaa26
spec:
  progressDeadlineSeconds: 600
  replicas: 1
  revisionHistoryLimit: 10
  selector:
    matchLabels:
      app: nginx
      controller: a-name-that-is-longer-than-the-sixty-three-character-111f05733c
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        app: nginx
        controller: a-name-that-is-longer-than-the-sixty-three-character-111f05733c
    spec:
      containers:
      - image: nginx:latest
        imagePullPolicy: IfNotPresent
        name: nginx
        resources: {}
        terminationMessagePath: /dev/termination-log
        terminationMessagePolicy: File
      dnsPolicy: ClusterFirst
      restartPolicy: Always
      schedulerName: default-scheduler
      securityContext: {}
      terminationGracePeriodSeconds: 30
status:
  availableReplicas: 1
  conditions:
  - lastTransitionTime: "2000-01-01T00:00:02Z"
    lastUpdateTime: "2000-01-01T00:00:02Z"
    message: Deployment has minimum availability.
    reason: MinimumReplicasAvailable
    status: "True"
    type: Available
  - lastTransitionTime: "2000-01-01T00:00:02Z"
    lastUpdateTime: "2000-01-01T00:00:02Z"
    message: ReplicaSet "long-6b54b657f" has successfully progressed.
    reason: NewReplicaSetAvailable
    status: "True"
    type: Progressing
  observedGeneration: 1
  readyReplicas: 1
  replicas: 1
  updatedReplicas: 1
