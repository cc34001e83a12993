apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: memos.memos.example.com}
spec:
  group: memos.example.com
  scope: Namespaced
  names: {kind: Memo, plural: memos}
  versions:
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, required: [text], properties: {text: {type: string}}}
