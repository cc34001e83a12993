apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - ../runtime
  - certificate.yaml
patches:
  - patch: |
      apiVersion: admissionregistration.k8s.io/v1
      kind: ValidatingWebhookConfiguration
      metadata:
        name: foo-runtime
        annotations: {cert-manager.io/inject-ca-from: foo-system/foo-runtime}
