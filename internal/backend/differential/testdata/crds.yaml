- metadata: {name: widgets.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Widget, plural: widgets, shortNames: [wd], categories: [toys]}
    versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas, labelSelectorPath: .status.selector}
      selectableFields: [{jsonPath: .spec.colour}, {jsonPath: .spec.size}]
      additionalPrinterColumns:
      - {name: Colour, type: string, jsonPath: .spec.colour}
      - {name: Size, type: integer, jsonPath: .spec.size, priority: 1}
      - {name: Ready, type: string, jsonPath: '.status.conditions[?(@.type=="Ready")].status'}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              x-kubernetes-validations:
              - {rule: "!has(self.min) || !has(self.max) || self.min <= self.max", messageExpression: "self.max < 0 ? 'max is negative' : 'min is above max'", fieldPath: .min}
              properties:
                replicas: {type: integer, minimum: 0}
                size: {type: integer, maximum: 100}
                min: {type: integer}
                max: {type: integer}
                ratio: {type: number}
                colour: {type: string, enum: [red, green, blue]}
                code: {type: string, pattern: "^[a-z]+$", maxLength: 5}
                when: {type: string, format: date-time}
                maybe: {type: string, nullable: true}
                port: {x-kubernetes-int-or-string: true}
                fixed:
                  type: string
                  maxLength: 20
                  x-kubernetes-validations: [{rule: self == oldSelf, message: is immutable, reason: FieldValueForbidden}]
                args: {type: array, maxItems: 3, items: {type: string}}
                tags: {type: array, x-kubernetes-list-type: set, items: {type: string}}
                env: {type: object, additionalProperties: {type: string}}
                selector: {type: object, x-kubernetes-map-type: atomic, additionalProperties: {type: string}}
                free: {type: object, x-kubernetes-preserve-unknown-fields: true}
                template: {type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true}
                options:
                  type: object
                  properties:
                    retries: {type: integer, default: 3}
                    mode: {type: string, default: fast}
                ports:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name, protocol]
                  items:
                    type: object
                    required: [name]
                    properties:
                      name: {type: string}
                      protocol: {type: string, default: TCP}
                      port: {type: integer}
            status:
              type: object
              properties:
                replicas: {type: integer}
                selector: {type: string}
                phase: {type: string, enum: [Pending, Ready]}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status]
                    properties:
                      type: {type: string}
                      status: {type: string}

# No subresources, no schema to speak of, and a plural that cannot be guessed.
- metadata: {name: mice.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Mouse, plural: mice}
    versions:
    - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}

- metadata: {name: planets.example.com}
  spec:
    group: example.com
    scope: Cluster
    names: {kind: Planet, plural: planets}
    versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          x-kubernetes-validations: [{rule: "!self.metadata.name.startsWith('pluto')", message: is no planet}]
          properties:
            spec: {type: object, required: [moons], properties: {moons: {type: integer}}}
            status: {type: object, default: {phase: Forming}, properties: {phase: {type: string}}}

- metadata: {name: gadgets.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Gadget, plural: gadgets}
    versions:
    - {name: v1alpha1, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}
    - name: v1beta1
      served: true
      storage: false
      deprecated: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {size: {type: integer}, old: {type: string, default: early}}}
    - name: v1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec: {type: object, properties: {size: {type: integer}, new: {type: string, default: late}}}

# What kubebuilder's markers commonly generate.
- metadata: {name: kites.example.com}
  spec:
    group: example.com
    scope: Namespaced
    names: {kind: Kite, plural: kites}
    versions:
    - name: v1
      served: true
      storage: true
      subresources: {status: {}}
      schema:
        openAPIV3Schema:
          type: object
          properties:
            metadata: {type: object, properties: {name: {type: string, maxLength: 10}}}
            spec:
              type: object
              default: {}
              x-kubernetes-validations:
              - {rule: "!has(oldSelf.owner) || has(self.owner)", message: owner cannot be removed}
              - {rule: "!(has(self.url) && has(self.ref))", message: url and ref exclude each other}
              properties:
                enabled: {type: boolean, default: true}
                count: {type: integer, format: int32, default: 1, x-kubernetes-validations: [{rule: self >= oldSelf}]}
                owner: {type: string, minLength: 1}
                url: {type: string, maxLength: 100, x-kubernetes-validations: [{rule: isURL(self)}]}
                ref: {type: string}
                every: {type: string, x-kubernetes-validations: [{rule: "duration(self) >= duration('1s')"}]}
                stage:
                  type: string
                  maxLength: 10
                  x-kubernetes-validations: [{rule: "oldSelf.hasValue() || self == 'new'", optionalOldSelf: true}]
                key: {type: string, format: byte}
                memory:
                  anyOf: [{type: integer}, {type: string}]
                  x-kubernetes-int-or-string: true
                  pattern: '^[0-9]+(Mi|Gi)?$'
                source:
                  type: object
                  properties: {git: {type: string}, oci: {type: string}}
                  oneOf: [{required: [git]}, {required: [oci]}]
                tails:
                  type: object
                  maxProperties: 2
                  additionalProperties: {type: object, properties: {length: {type: integer, default: 5}}}
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                id: {type: string, maxLength: 10, x-kubernetes-validations: [{rule: self == oldSelf}]}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, minLength: 1, pattern: '^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$'}
                      message: {type: string}
                      lastTransitionTime: {type: string, format: date-time}
