apiVersion: v1
kind: Namespace
metadata:
  name: foo-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: foo-controller, namespace: foo-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: foo-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: foo-controller}
subjects:
  - {kind: ServiceAccount, name: foo-controller, namespace: foo-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: foo-controller-election, namespace: foo-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [foo-controller], verbs: [get, update]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: foo-controller-election, namespace: foo-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: foo-controller-election}
subjects:
  - {kind: ServiceAccount, name: foo-controller, namespace: foo-system}
