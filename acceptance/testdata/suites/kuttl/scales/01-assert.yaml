apiVersion: example.com/v1alpha1
kind: Foo
metadata: {name: web}
status: {availableReplicas: 3}
---
apiVersion: kuttl.dev/v1beta1
kind: TestAssert
commands:
  - script: test "$(kubectl get deployment front --namespace "$NAMESPACE" --output 'jsonpath={.spec.replicas}')" = 3
