apiVersion: v1
kind: Namespace
metadata:
  name: foo-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: foo-runtime, namespace: foo-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: foo-runtime}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: foo-runtime}
subjects:
  - {kind: ServiceAccount, name: foo-runtime, namespace: foo-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: foo-runtime-election, namespace: foo-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [foo-runtime], verbs: [get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: foo-runtime-election, namespace: foo-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: foo-runtime-election}
subjects:
  - {kind: ServiceAccount, name: foo-runtime, namespace: foo-system}
