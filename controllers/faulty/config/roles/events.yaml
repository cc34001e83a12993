apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widgets-events}
rules:
  - {apiGroups: [""], resources: [events], verbs: [patch]}
