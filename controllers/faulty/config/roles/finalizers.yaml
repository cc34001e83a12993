apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: widgets-finalizers}
rules:
  - {apiGroups: [faulty.example.com], resources: [widgets/finalizers], verbs: [update]}
