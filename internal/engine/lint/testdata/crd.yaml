apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: shops.example.com}
spec:
  group: example.com
  names: {kind: Shop, plural: shops}
  scope: Namespaced
  versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [owner, plan]
              x-kubernetes-validations:
                - {rule: "!has(self.size) || self.size < 5 || self.plan == 'big'", message: a large shop needs the big plan}
                - {rule: self.owner == oldSelf.owner, message: the owner stays}
              properties:
                owner: {type: string, pattern: "^[a-z]+$"}
                plan: {type: string, enum: [small, big], default: small}
                size: {type: integer, minimum: 1}
                zones: {type: array, items: {type: string, maxLength: 2}, x-kubernetes-list-type: set}
            status:
              type: object
              properties:
                ready: {type: boolean}
