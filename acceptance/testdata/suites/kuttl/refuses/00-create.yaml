apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
  - script: kubectl create --namespace "$NAMESPACE" --filename negative.yaml 2>&1 | grep spec.replicas
