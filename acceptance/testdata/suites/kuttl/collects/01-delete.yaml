apiVersion: kuttl.dev/v1beta1
kind: TestStep
delete:
  - {apiVersion: example.com/v1alpha1, kind: Foo, name: web}
