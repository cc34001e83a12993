apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: memos}
rules:
  - {apiGroups: [memos.example.com], resources: [memos], verbs: [watch]}
  - {apiGroups: [""], resources: [configmaps], verbs: [get, create]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: memos}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: memos}
subjects: [{kind: ServiceAccount, name: memos, namespace: memos-system}]
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: memos-system}
data:
  config.json: '{"greeting": "hello", "listen": ":8443"}'
---
apiVersion: v1
kind: Service
metadata: {name: hooks, namespace: memos-system}
spec: {selector: {app: memos}, ports: [{port: 443, targetPort: https}]}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: memos}
webhooks:
  - name: memos.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {name: hooks, namespace: memos-system, path: /admit}}
    rules: [{apiGroups: [memos.example.com], apiVersions: [v1], resources: [memos], operations: [CREATE]}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: memos, namespace: memos-system}
spec:
  selector: {matchLabels: {app: memos}}
  template:
    metadata: {labels: {app: memos}}
    spec:
      serviceAccountName: memos
      containers:
        - name: memos
          image: memos
          args: [--config=/settings/config.json]
          ports: [{name: https, containerPort: 8443}]
          volumeMounts: [{name: settings, mountPath: /settings}]
      volumes: [{name: settings, configMap: {name: settings}}]
