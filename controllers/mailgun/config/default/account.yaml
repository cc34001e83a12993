apiVersion: v1
kind: Namespace
metadata:
  name: mailgun-system
  labels: {pod-security.kubernetes.io/enforce: restricted}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: mailgun-controller, namespace: mailgun-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: mailgun-controller}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: mailgun-controller}
subjects:
  - {kind: ServiceAccount, name: mailgun-controller, namespace: mailgun-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: mailgun-controller-election, namespace: mailgun-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [create]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], resourceNames: [mailgun-controller], verbs: [get, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: mailgun-controller-election, namespace: mailgun-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: mailgun-controller-election}
subjects:
  - {kind: ServiceAccount, name: mailgun-controller, namespace: mailgun-system}
