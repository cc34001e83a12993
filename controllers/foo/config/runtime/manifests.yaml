---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata:
  name: foo-runtime
webhooks:
- admissionReviewVersions:
  - v1
  clientConfig:
    service:
      name: foo-runtime
      namespace: foo-system
      path: /validate-foo
  failurePolicy: Ignore
  name: validate.foos.example.com
  rules:
  - apiGroups:
    - example.com
    apiVersions:
    - v1alpha1
    operations:
    - CREATE
    - UPDATE
    resources:
    - foos
  sideEffects: None
