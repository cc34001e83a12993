apiVersion: cert-manager.io/v1
kind: Issuer
metadata: {name: foo-runtime, namespace: foo-system}
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata: {name: foo-runtime, namespace: foo-system}
spec:
  secretName: foo-runtime-tls
  dnsNames: [foo-runtime.foo-system.svc]
  issuerRef: {kind: Issuer, name: foo-runtime}
