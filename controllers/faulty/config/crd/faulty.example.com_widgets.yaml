---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.23.0
  name: widgets.faulty.example.com
spec:
  group: faulty.example.com
  names:
    kind: Widget
    listKind: WidgetList
    plural: widgets
    singular: widget
  scope: Namespaced
  versions:
  - name: v1alpha1
    schema:
      openAPIV3Schema:
        description: Widget means something different to each controller of the catalogue.
        properties:
          apiVersion:
            description: |-
              APIVersion defines the versioned schema of this representation of an object.
              Servers should convert recognized schemas to the latest internal value, and
              may reject unrecognized values.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#resources
            type: string
          kind:
            description: |-
              Kind is a string value representing the REST resource this object represents.
              Servers may infer this from the endpoint the client submits requests to.
              Cannot be updated.
              In CamelCase.
              More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
            type: string
          metadata:
            type: object
          spec:
            description: WidgetSpec holds every setting that some controller reads.
            properties:
              monitored:
                description: Monitored asks for a second ConfigMap.
                type: boolean
              settings:
                additionalProperties:
                  type: string
                description: Settings end up in a ConfigMap.
                type: object
              size:
                description: Size is a number of replicas.
                format: int32
                type: integer
              source:
                description: Source names a ConfigMap or a Secret that the user supplies.
                type: string
            type: object
          status:
            description: WidgetStatus holds everything that some controller reports.
            properties:
              account:
                description: Account is the Widget's account with the billing service.
                type: string
              phase:
                description: Phase is Ready or Failed.
                type: string
              since:
                description: Since is when the phase was reached.
                format: date-time
                type: string
            type: object
        type: object
    served: true
    storage: true
    subresources:
      status: {}
