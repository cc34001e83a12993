---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: foo-runtime
rules:
- apiGroups:
  - apps
  resources:
  - deployments
  verbs:
  - create
  - delete
  - list
  - update
  - watch
- apiGroups:
  - events.k8s.io
  resources:
  - events
  verbs:
  - create
  - patch
- apiGroups:
  - example.com
  resources:
  - foos
  verbs:
  - get
  - list
  - watch
- apiGroups:
  - example.com
  resources:
  - foos/finalizers
  - foos/status
  verbs:
  - update
