apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: manager-role}
rules:
  - {apiGroups: [notes.example.com], resources: [notes], verbs: [get, list, watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [create]}
