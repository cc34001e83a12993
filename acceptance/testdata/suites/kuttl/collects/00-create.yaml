apiVersion: kuttl.dev/v1beta1
kind: TestStep
commands:
  - script: |
      kubectl apply --namespace "$NAMESPACE" --filename - <<END
      {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: $NAMESPACE, replicas: 1}}
      END
