apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: databases.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Database, plural: databases}
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions: [v1]
      clientConfig: {service: {namespace: database-system, name: webhooks, path: /convert}}
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {size: {type: integer}}}
            status: {type: object, properties: {ready: {type: integer}}}
    - name: v2
      served: true
      storage: false
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {members: {type: integer}}}
            status: {type: object, properties: {ready: {type: integer}}}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: database}
webhooks:
  - name: database.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: database-system, name: webhooks, path: /validate}}
    rules: [{apiGroups: [example.com], apiVersions: [v1], resources: [databases], operations: [CREATE]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: database}
rules:
  - {apiGroups: [example.com], resources: [databases], verbs: [get, list, watch, update]}
  - {apiGroups: [example.com], resources: [databases/status, databases/finalizers], verbs: [update]}
  - {apiGroups: [apps], resources: [statefulsets], verbs: [list, watch, create, update]}
  - {apiGroups: [""], resources: [secrets], verbs: [delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: database}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: database}
subjects: [{kind: ServiceAccount, name: manager, namespace: database-system}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: leader-election, namespace: database-system}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, create, update]}
  - {apiGroups: [""], resources: [events], verbs: [create, patch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: leader-election, namespace: database-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: leader-election}
subjects: [{kind: ServiceAccount, name: manager, namespace: database-system}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager, namespace: database-system}
spec:
  selector: {matchLabels: {app: manager}}
  template:
    metadata: {labels: {app: manager}}
    spec:
      serviceAccountName: manager
      containers: [{name: manager, image: database}]
