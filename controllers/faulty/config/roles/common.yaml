apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widgets-common}
rules:
  - {apiGroups: [faulty.example.com], resources: [widgets], verbs: [list, watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [list, watch, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create]}
