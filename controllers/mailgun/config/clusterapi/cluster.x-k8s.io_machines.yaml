# Copied by hack/manifests.sh from sigs.k8s.io/cluster-api v1.14.2, core/config/crd/bases.
# Copyright The Kubernetes Authors. Licensed under the Apache License, Version 2.0.
---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  annotations:
    controller-gen.kubebuilder.io/version: v0.21.0
  name: machines.cluster.x-k8s.io
spec:
  group: cluster.x-k8s.io
  names:
    categories:
    - cluster-api
    kind: Machine
    listKind: MachineList
    plural: machines
    shortNames:
    - ma
    singular: machine
  scope: Namespaced
  versions:
  - additionalPrinterColumns:
    - description: Cluster
      jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - description: Node name associated with this machine
      jsonPath: .status.nodeRef.name
      name: NodeName
      type: string
    - description: Provider ID
      jsonPath: .spec.providerID
      name: ProviderID
      type: string
    - description: Machine status such as Terminating/Pending/Running/Failed etc
      jsonPath: .status.phase
      name: Phase
      type: string
    - description: Time duration since creation of Machine
      jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - description: Kubernetes version associated with this Machine
      jsonPath: .spec.version
      name: Version
      type: string
    deprecated: true
    name: v1beta1
    schema:
      openAPIV3Schema:
        description: Machine is the Schema for the machines API.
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
            description: spec is the desired state of Machine.
            properties:
              bootstrap:
                description: |-
                  bootstrap is a reference to a local struct which encapsulates
                  fields to configure the Machine’s bootstrapping mechanism.
                properties:
                  configRef:
                    description: |-
                      configRef is a reference to a bootstrap provider-specific resource
                      that holds configuration details. The reference is optional to
                      allow users/operators to specify Bootstrap.DataSecretName without
                      the need of a controller.
                    properties:
                      apiVersion:
                        description: API version of the referent.
                        type: string
                      fieldPath:
                        description: |-
                          If referring to a piece of an object instead of an entire object, this string
                          should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                          For example, if the object reference is to a container within a pod, this would take on a value like:
                          "spec.containers{name}" (where "name" refers to the name of the container that triggered
                          the event) or if no container name is specified "spec.containers[2]" (container with
                          index 2 in this pod). This syntax is chosen only to have some well-defined way of
                          referencing a part of an object.
                        type: string
                      kind:
                        description: |-
                          Kind of the referent.
                          More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                        type: string
                      name:
                        description: |-
                          Name of the referent.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                        type: string
                      namespace:
                        description: |-
                          Namespace of the referent.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                        type: string
                      resourceVersion:
                        description: |-
                          Specific resourceVersion to which this reference is made, if any.
                          More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                        type: string
                      uid:
                        description: |-
                          UID of the referent.
                          More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                        type: string
                    type: object
                    x-kubernetes-map-type: atomic
                  dataSecretName:
                    description: |-
                      dataSecretName is the name of the secret that stores the bootstrap data script.
                      If nil, the Machine should remain in the Pending state.
                    maxLength: 253
                    minLength: 0
                    type: string
                type: object
              clusterName:
                description: clusterName is the name of the Cluster this object belongs
                  to.
                maxLength: 63
                minLength: 1
                type: string
              failureDomain:
                description: |-
                  failureDomain is the failure domain the machine will be created in.
                  Must match a key in the FailureDomains map stored on the cluster object.
                maxLength: 256
                minLength: 1
                type: string
              infrastructureRef:
                description: |-
                  infrastructureRef is a required reference to a custom resource
                  offered by an infrastructure provider.
                properties:
                  apiVersion:
                    description: API version of the referent.
                    type: string
                  fieldPath:
                    description: |-
                      If referring to a piece of an object instead of an entire object, this string
                      should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                      For example, if the object reference is to a container within a pod, this would take on a value like:
                      "spec.containers{name}" (where "name" refers to the name of the container that triggered
                      the event) or if no container name is specified "spec.containers[2]" (container with
                      index 2 in this pod). This syntax is chosen only to have some well-defined way of
                      referencing a part of an object.
                    type: string
                  kind:
                    description: |-
                      Kind of the referent.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                    type: string
                  name:
                    description: |-
                      Name of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                    type: string
                  namespace:
                    description: |-
                      Namespace of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                    type: string
                  resourceVersion:
                    description: |-
                      Specific resourceVersion to which this reference is made, if any.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                    type: string
                  uid:
                    description: |-
                      UID of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              nodeDeletionTimeout:
                description: |-
                  nodeDeletionTimeout defines how long the controller will attempt to delete the Node that the Machine
                  hosts after the Machine is marked for deletion. A duration of 0 will retry deletion indefinitely.
                  Defaults to 10 seconds.
                type: string
              nodeDrainTimeout:
                description: |-
                  nodeDrainTimeout is the total amount of time that the controller will spend on draining a node.
                  The default value is 0, meaning that the node can be drained without any time limitations.
                  NOTE: NodeDrainTimeout is different from `kubectl drain --timeout`
                type: string
              nodeVolumeDetachTimeout:
                description: |-
                  nodeVolumeDetachTimeout is the total amount of time that the controller will spend on waiting for all volumes
                  to be detached. The default value is 0, meaning that the volumes can be detached without any time limitations.
                type: string
              providerID:
                description: |-
                  providerID is the identification ID of the machine provided by the provider.
                  This field must match the provider ID as seen on the node object corresponding to this machine.
                  This field is required by higher level consumers of cluster-api. Example use case is cluster autoscaler
                  with cluster-api as provider. Clean-up logic in the autoscaler compares machines to nodes to find out
                  machines at provider which could not get registered as Kubernetes nodes. With cluster-api as a
                  generic out-of-tree provider for autoscaler, this field is required by autoscaler to be
                  able to have a provider view of the list of machines. Another list of nodes is queried from the k8s apiserver
                  and then a comparison is done to find out unregistered machines and are marked for delete.
                  This field will be set by the actuators and consumed by higher level entities like autoscaler that will
                  be interfacing with cluster-api as generic provider.
                maxLength: 512
                minLength: 1
                type: string
              readinessGates:
                description: |-
                  readinessGates specifies additional conditions to include when evaluating Machine Ready condition.

                  This field can be used e.g. by Cluster API control plane providers to extend the semantic of the
                  Ready condition for the Machine they control, like the kubeadm control provider adding ReadinessGates
                  for the APIServerPodHealthy, SchedulerPodHealthy conditions, etc.

                  Another example are external controllers, e.g. responsible to install special software/hardware on the Machines;
                  they can include the status of those components with a new condition and add this condition to ReadinessGates.

                  NOTE: This field is considered only for computing v1beta2 conditions.
                  NOTE: In case readinessGates conditions start with the APIServer, ControllerManager, Scheduler prefix, and all those
                  readiness gates condition are reporting the same message, when computing the Machine's Ready condition those
                  readinessGates will be replaced by a single entry reporting "Control plane components: " + message.
                  This helps to improve readability of conditions bubbling up to the Machine's owner resource / to the Cluster).
                items:
                  description: MachineReadinessGate contains the type of a Machine
                    condition to be used as a readiness gate.
                  properties:
                    conditionType:
                      description: |-
                        conditionType refers to a condition with matching type in the Machine's condition list.
                        If the conditions doesn't exist, it will be treated as unknown.
                        Note: Both Cluster API conditions or conditions added by 3rd party controllers can be used as readiness gates.
                      maxLength: 316
                      minLength: 1
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                    polarity:
                      description: |-
                        polarity of the conditionType specified in this readinessGate.
                        Valid values are Positive, Negative and omitted.
                        When omitted, the default behaviour will be Positive.
                        A positive polarity means that the condition should report a true status under normal conditions.
                        A negative polarity means that the condition should report a false status under normal conditions.
                      enum:
                      - Positive
                      - Negative
                      type: string
                  required:
                  - conditionType
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - conditionType
                x-kubernetes-list-type: map
              taints:
                description: |-
                  taints are the node taints that Cluster API will manage.
                  This list is not necessarily complete: other Kubernetes components may add or remove other taints from nodes,
                  e.g. the node controller might add the node.kubernetes.io/not-ready taint.
                  Only those taints defined in this list will be added or removed by core Cluster API controllers.

                  There can be at most 64 taints.
                  A pod would have to tolerate all existing taints to run on the corresponding node.

                  NOTE: This list is implemented as a "map" type, meaning that individual elements can be managed by different owners.
                items:
                  description: MachineTaint defines a taint equivalent to corev1.Taint,
                    but additionally having a propagation field.
                  properties:
                    effect:
                      description: effect is the effect for the taint. Valid values
                        are NoSchedule, PreferNoSchedule and NoExecute.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      description: |-
                        key is the taint key to be applied to a node.
                        Must be a valid qualified name of maximum size 63 characters
                        with an optional subdomain prefix of maximum size 253 characters,
                        separated by a `/`.
                      maxLength: 317
                      minLength: 1
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                      type: string
                    propagation:
                      description: |-
                        propagation defines how this taint should be propagated to nodes.
                        Valid values are 'Always' and 'OnInitialization'.
                        Always: The taint will be continuously reconciled. If it is not set for a node, it will be added during reconciliation.
                        OnInitialization: The taint will be added during node initialization. If it gets removed from the node later on it will not get added again.
                      enum:
                      - Always
                      - OnInitialization
                      type: string
                    value:
                      description: |-
                        value is the taint value corresponding to the taint key.
                        It must be a valid label value of maximum size 63 characters.
                      maxLength: 63
                      minLength: 1
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                      type: string
                  required:
                  - effect
                  - key
                  - propagation
                  type: object
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - key
                - effect
                x-kubernetes-list-type: map
              version:
                description: |-
                  version defines the desired Kubernetes version.
                  This field is meant to be optionally used by bootstrap providers.
                maxLength: 256
                minLength: 1
                type: string
            required:
            - bootstrap
            - clusterName
            - infrastructureRef
            type: object
          status:
            description: status is the observed state of Machine.
            properties:
              addresses:
                description: |-
                  addresses is a list of addresses assigned to the machine.
                  This field is copied from the infrastructure provider reference.
                items:
                  description: MachineAddress contains information for the node's
                    address.
                  properties:
                    address:
                      description: address is the machine address.
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      description: type is the machine address type, one of Hostname,
                        ExternalIP, InternalIP, ExternalDNS or InternalDNS.
                      enum:
                      - Hostname
                      - ExternalIP
                      - InternalIP
                      - ExternalDNS
                      - InternalDNS
                      type: string
                  required:
                  - address
                  - type
                  type: object
                type: array
              bootstrapReady:
                description: bootstrapReady is the state of the bootstrap provider.
                type: boolean
              certificatesExpiryDate:
                description: |-
                  certificatesExpiryDate is the expiry date of the machine certificates.
                  This value is only set for control plane machines.
                format: date-time
                type: string
              conditions:
                description: conditions defines current service state of the Machine.
                items:
                  description: Condition defines an observation of a Cluster API resource
                    operational state.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed. If that is not known, then using the time when
                        the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This field may be empty.
                      maxLength: 10240
                      minLength: 1
                      type: string
                    reason:
                      description: |-
                        reason is the reason for the condition's last transition in CamelCase.
                        The specific API may choose whether or not this field is considered a guaranteed API.
                        This field may be empty.
                      maxLength: 256
                      minLength: 1
                      type: string
                    severity:
                      description: |-
                        severity provides an explicit classification of Reason code, so the users or machines can immediately
                        understand the current situation and act accordingly.
                        The Severity field MUST be set only when Status=False.
                      maxLength: 32
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      type: string
                    type:
                      description: |-
                        type of condition in CamelCase or in foo.example.com/CamelCase.
                        Many .condition.type values are consistent across resources like Available, but because arbitrary conditions
                        can be useful (see .node.status.conditions), the ability to deconflict is important.
                      maxLength: 256
                      minLength: 1
                      type: string
                  required:
                  - lastTransitionTime
                  - status
                  - type
                  type: object
                type: array
              deletion:
                description: |-
                  deletion contains information relating to removal of the Machine.
                  Only present when the Machine has a deletionTimestamp and drain or wait for volume detach started.
                properties:
                  nodeDrainStartTime:
                    description: |-
                      nodeDrainStartTime is the time when the drain of the node started and is used to determine
                      if the NodeDrainTimeout is exceeded.
                      Only present when the Machine has a deletionTimestamp and draining the node had been started.
                    format: date-time
                    type: string
                  waitForNodeVolumeDetachStartTime:
                    description: |-
                      waitForNodeVolumeDetachStartTime is the time when waiting for volume detachment started
                      and is used to determine if the NodeVolumeDetachTimeout is exceeded.
                      Detaching volumes from nodes is usually done by CSI implementations and the current state
                      is observed from the node's `.Status.VolumesAttached` field.
                      Only present when the Machine has a deletionTimestamp and waiting for volume detachments had been started.
                    format: date-time
                    type: string
                  waitForPreDrainHookStartTime:
                    description: |-
                      waitForPreDrainHookStartTime is the time when waiting for pre-drain hooks started
                      and is used to determine if the pre-drain hooks are taking too long.
                      Only present when the Machine has a deletionTimestamp and waiting for pre-drain hooks had been started.
                    format: date-time
                    type: string
                  waitForPreTerminateHookStartTime:
                    description: |-
                      waitForPreTerminateHookStartTime is the time when waiting for pre-terminate hooks started
                      and is used to determine if the pre-terminate hooks are taking too long.
                      Only present when the Machine has a deletionTimestamp and waiting for pre-terminate hooks had been started.
                    format: date-time
                    type: string
                type: object
              failureMessage:
                description: |-
                  failureMessage will be set in the event that there is a terminal problem
                  reconciling the Machine and will contain a more verbose string suitable
                  for logging and human consumption.

                  This field should not be set for transitive errors that a controller
                  faces that are expected to be fixed automatically over
                  time (like service outages), but instead indicate that something is
                  fundamentally wrong with the Machine's spec or the configuration of
                  the controller, and that manual intervention is required. Examples
                  of terminal errors would be invalid combinations of settings in the
                  spec, values that are unsupported by the controller, or the
                  responsible controller itself being critically misconfigured.

                  Any transient errors that occur during the reconciliation of Machines
                  can be added as events to the Machine object and/or logged in the
                  controller's output.

                  Deprecated: This field is deprecated and is going to be removed when support for v1beta1 will be dropped. Please see https://github.com/kubernetes-sigs/cluster-api/blob/main/docs/proposals/20240916-improve-status-in-CAPI-resources.md for more details.
                maxLength: 10240
                minLength: 1
                type: string
              failureReason:
                description: |-
                  failureReason will be set in the event that there is a terminal problem
                  reconciling the Machine and will contain a succinct value suitable
                  for machine interpretation.

                  This field should not be set for transitive errors that a controller
                  faces that are expected to be fixed automatically over
                  time (like service outages), but instead indicate that something is
                  fundamentally wrong with the Machine's spec or the configuration of
                  the controller, and that manual intervention is required. Examples
                  of terminal errors would be invalid combinations of settings in the
                  spec, values that are unsupported by the controller, or the
                  responsible controller itself being critically misconfigured.

                  Any transient errors that occur during the reconciliation of Machines
                  can be added as events to the Machine object and/or logged in the
                  controller's output.

                  Deprecated: This field is deprecated and is going to be removed when support for v1beta1 will be dropped. Please see https://github.com/kubernetes-sigs/cluster-api/blob/main/docs/proposals/20240916-improve-status-in-CAPI-resources.md for more details.
                type: string
              infrastructureReady:
                description: infrastructureReady is the state of the infrastructure
                  provider.
                type: boolean
              lastUpdated:
                description: lastUpdated identifies when the phase of the Machine
                  last transitioned.
                format: date-time
                type: string
              nodeInfo:
                description: |-
                  nodeInfo is a set of ids/uuids to uniquely identify the node.
                  More info: https://kubernetes.io/docs/concepts/nodes/node/#info
                properties:
                  architecture:
                    description: The Architecture reported by the node
                    type: string
                  bootID:
                    description: Boot ID reported by the node.
                    type: string
                  containerRuntimeVersion:
                    description: ContainerRuntime Version reported by the node through
                      runtime remote API (e.g. containerd://1.4.2).
                    type: string
                  kernelVersion:
                    description: Kernel Version reported by the node from 'uname -r'
                      (e.g. 3.16.0-0.bpo.4-amd64).
                    type: string
                  kubeProxyVersion:
                    description: 'Deprecated: KubeProxy Version reported by the node.'
                    type: string
                  kubeletVersion:
                    description: Kubelet Version reported by the node.
                    type: string
                  machineID:
                    description: |-
                      MachineID reported by the node. For unique machine identification
                      in the cluster this field is preferred. Learn more from man(5)
                      machine-id: http://man7.org/linux/man-pages/man5/machine-id.5.html
                    type: string
                  operatingSystem:
                    description: The Operating System reported by the node
                    type: string
                  osImage:
                    description: OS Image reported by the node from /etc/os-release
                      (e.g. Debian GNU/Linux 7 (wheezy)).
                    type: string
                  swap:
                    description: Swap Info reported by the node.
                    properties:
                      capacity:
                        description: Total amount of swap memory in bytes.
                        format: int64
                        type: integer
                    type: object
                  systemUUID:
                    description: |-
                      SystemUUID reported by the node. For unique machine identification
                      MachineID is preferred. This field is specific to Red Hat hosts
                      https://access.redhat.com/documentation/en-us/red_hat_subscription_management/1/html/rhsm/uuid
                    type: string
                required:
                - architecture
                - bootID
                - containerRuntimeVersion
                - kernelVersion
                - kubeProxyVersion
                - kubeletVersion
                - machineID
                - operatingSystem
                - osImage
                - systemUUID
                type: object
              nodeRef:
                description: nodeRef will point to the corresponding Node if it exists.
                properties:
                  apiVersion:
                    description: API version of the referent.
                    type: string
                  fieldPath:
                    description: |-
                      If referring to a piece of an object instead of an entire object, this string
                      should contain a valid JSON/Go field access statement, such as desiredState.manifest.containers[2].
                      For example, if the object reference is to a container within a pod, this would take on a value like:
                      "spec.containers{name}" (where "name" refers to the name of the container that triggered
                      the event) or if no container name is specified "spec.containers[2]" (container with
                      index 2 in this pod). This syntax is chosen only to have some well-defined way of
                      referencing a part of an object.
                    type: string
                  kind:
                    description: |-
                      Kind of the referent.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#types-kinds
                    type: string
                  name:
                    description: |-
                      Name of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#names
                    type: string
                  namespace:
                    description: |-
                      Namespace of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/namespaces/
                    type: string
                  resourceVersion:
                    description: |-
                      Specific resourceVersion to which this reference is made, if any.
                      More info: https://git.k8s.io/community/contributors/devel/sig-architecture/api-conventions.md#concurrency-control-and-consistency
                    type: string
                  uid:
                    description: |-
                      UID of the referent.
                      More info: https://kubernetes.io/docs/concepts/overview/working-with-objects/names/#uids
                    type: string
                type: object
                x-kubernetes-map-type: atomic
              observedGeneration:
                description: observedGeneration is the latest generation observed
                  by the controller.
                format: int64
                type: integer
              phase:
                description: phase represents the current phase of machine actuation.
                enum:
                - Pending
                - Provisioning
                - Provisioned
                - Running
                - Deleting
                - Deleted
                - Failed
                - Unknown
                type: string
              v1beta2:
                description: v1beta2 groups all the fields that will be added or modified
                  in Machine's status with the V1Beta2 version.
                properties:
                  conditions:
                    description: |-
                      conditions represents the observations of a Machine's current state.
                      Known condition types are Available, Ready, UpToDate, BootstrapConfigReady, InfrastructureReady, NodeReady,
                      NodeHealthy, Deleting, Paused.
                      If a MachineHealthCheck is targeting this machine, also HealthCheckSucceeded, OwnerRemediated conditions are added.
                      Additionally control plane Machines controlled by KubeadmControlPlane will have following additional conditions:
                      APIServerPodHealthy, ControllerManagerPodHealthy, SchedulerPodHealthy, EtcdPodHealthy, EtcdMemberHealthy.
                    items:
                      description: Condition contains details for one aspect of the
                        current state of this API Resource.
                      properties:
                        lastTransitionTime:
                          description: |-
                            lastTransitionTime is the last time the condition transitioned from one status to another.
                            This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                          format: date-time
                          type: string
                        message:
                          description: |-
                            message is a human readable message indicating details about the transition.
                            This may be an empty string.
                          maxLength: 32768
                          type: string
                        observedGeneration:
                          description: |-
                            observedGeneration represents the .metadata.generation that the condition was set based upon.
                            For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                            with respect to the current state of the instance.
                          format: int64
                          minimum: 0
                          type: integer
                        reason:
                          description: |-
                            reason contains a programmatic identifier indicating the reason for the condition's last transition.
                            Producers of specific condition types may define expected values and meanings for this field,
                            and whether the values are considered a guaranteed API.
                            The value should be a CamelCase string.
                            This field may not be empty.
                          maxLength: 1024
                          minLength: 1
                          pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                          type: string
                        status:
                          description: status of the condition, one of True, False,
                            Unknown.
                          enum:
                          - "True"
                          - "False"
                          - Unknown
                          type: string
                        type:
                          description: type of condition in CamelCase or in foo.example.com/CamelCase.
                          maxLength: 316
                          pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                          type: string
                      required:
                      - lastTransitionTime
                      - message
                      - reason
                      - status
                      - type
                      type: object
                    maxItems: 32
                    type: array
                    x-kubernetes-list-map-keys:
                    - type
                    x-kubernetes-list-type: map
                type: object
            type: object
        type: object
    served: true
    storage: false
    subresources:
      status: {}
  - additionalPrinterColumns:
    - description: Cluster
      jsonPath: .spec.clusterName
      name: Cluster
      type: string
    - description: Node name associated with this machine
      jsonPath: .status.nodeRef.name
      name: Node Name
      type: string
    - description: Provider ID
      jsonPath: .spec.providerID
      name: Provider ID
      priority: 10
      type: string
    - description: The failure domain where the Machine has been scheduled
      jsonPath: .status.failureDomain
      name: Failure domain
      type: string
    - description: Machine pass all readiness checks
      jsonPath: .status.conditions[?(@.type=="Ready")].status
      name: Ready
      type: string
    - description: Machine is Ready for at least MinReadySeconds
      jsonPath: .status.conditions[?(@.type=="Available")].status
      name: Available
      type: string
    - description: ' Machine spec matches the spec of the Machine''s owner resource,
        e.g. MachineDeployment'
      jsonPath: .status.conditions[?(@.type=="UpToDate")].status
      name: Up-to-date
      type: string
    - description: Internal IP of the machine
      jsonPath: .status.addresses[?(@.type=="InternalIP")].address
      name: Internal-IP
      priority: 10
      type: string
    - description: External IP of the machine
      jsonPath: .status.addresses[?(@.type=="ExternalIP")].address
      name: External-IP
      priority: 10
      type: string
    - description: OS Image reported by the node
      jsonPath: .status.nodeInfo.osImage
      name: OS-Image
      priority: 10
      type: string
    - description: Reconciliation paused
      jsonPath: .status.conditions[?(@.type=="Paused")].status
      name: Paused
      priority: 10
      type: string
    - description: Machine status such as Terminating/Pending/Running/Failed etc
      jsonPath: .status.phase
      name: Phase
      type: string
    - description: Time duration since creation of Machine
      jsonPath: .metadata.creationTimestamp
      name: Age
      type: date
    - description: Kubernetes version associated with this Machine
      jsonPath: .spec.version
      name: Version
      type: string
    name: v1beta2
    schema:
      openAPIV3Schema:
        description: Machine is the Schema for the machines API.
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
            description: spec is the desired state of Machine.
            properties:
              bootstrap:
                description: |-
                  bootstrap is a reference to a local struct which encapsulates
                  fields to configure the Machine’s bootstrapping mechanism.
                properties:
                  configRef:
                    description: |-
                      configRef is a reference to a bootstrap provider-specific resource
                      that holds configuration details. The reference is optional to
                      allow users/operators to specify Bootstrap.DataSecretName without
                      the need of a controller.
                    properties:
                      apiGroup:
                        description: |-
                          apiGroup is the group of the resource being referenced.
                          apiGroup must be fully qualified domain name.
                          The corresponding version for this reference will be looked up from the contract
                          labels of the corresponding CRD of the resource being referenced.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                      kind:
                        description: |-
                          kind of the resource being referenced.
                          kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                        maxLength: 63
                        minLength: 1
                        pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                        type: string
                      name:
                        description: |-
                          name of the resource being referenced.
                          name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                        maxLength: 253
                        minLength: 1
                        pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                        type: string
                    required:
                    - apiGroup
                    - kind
                    - name
                    type: object
                  dataSecretName:
                    description: |-
                      dataSecretName is the name of the secret that stores the bootstrap data script.
                      If nil, the Machine should remain in the Pending state.
                    maxLength: 253
                    minLength: 0
                    type: string
                type: object
              clusterName:
                description: clusterName is the name of the Cluster this object belongs
                  to.
                maxLength: 63
                minLength: 1
                type: string
              deletion:
                description: deletion contains configuration options for Machine deletion.
                minProperties: 1
                properties:
                  nodeDeletionTimeoutSeconds:
                    description: |-
                      nodeDeletionTimeoutSeconds defines how long the controller will attempt to delete the Node that the Machine
                      hosts after the Machine is marked for deletion. A duration of 0 will retry deletion indefinitely.
                      Defaults to 10 seconds.
                    format: int32
                    minimum: 0
                    type: integer
                  nodeDrainTimeoutSeconds:
                    description: |-
                      nodeDrainTimeoutSeconds is the total amount of time that the controller will spend on draining a node.
                      The default value is 0, meaning that the node can be drained without any time limitations.
                      NOTE: nodeDrainTimeoutSeconds is different from `kubectl drain --timeout`
                    format: int32
                    minimum: 0
                    type: integer
                  nodeVolumeDetachTimeoutSeconds:
                    description: |-
                      nodeVolumeDetachTimeoutSeconds is the total amount of time that the controller will spend on waiting for all volumes
                      to be detached. The default value is 0, meaning that the volumes can be detached without any time limitations.
                    format: int32
                    minimum: 0
                    type: integer
                type: object
              failureDomain:
                description: |-
                  failureDomain is the failure domain the machine will be created in.
                  Must match the name of a FailureDomain from the Cluster status.
                maxLength: 256
                minLength: 1
                type: string
              infrastructureRef:
                description: |-
                  infrastructureRef is a required reference to a custom resource
                  offered by an infrastructure provider.
                properties:
                  apiGroup:
                    description: |-
                      apiGroup is the group of the resource being referenced.
                      apiGroup must be fully qualified domain name.
                      The corresponding version for this reference will be looked up from the contract
                      labels of the corresponding CRD of the resource being referenced.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                  kind:
                    description: |-
                      kind of the resource being referenced.
                      kind must consist of alphanumeric characters or '-', start with an alphabetic character, and end with an alphanumeric character.
                    maxLength: 63
                    minLength: 1
                    pattern: ^[a-zA-Z]([-a-zA-Z0-9]*[a-zA-Z0-9])?$
                    type: string
                  name:
                    description: |-
                      name of the resource being referenced.
                      name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - apiGroup
                - kind
                - name
                type: object
              minReadySeconds:
                description: |-
                  minReadySeconds is the minimum number of seconds for which a Machine should be ready before considering it available.
                  Defaults to 0 (Machine will be considered available as soon as the Machine is ready)
                format: int32
                minimum: 0
                type: integer
              providerID:
                description: |-
                  providerID is the identification ID of the machine provided by the provider.
                  This field must match the provider ID as seen on the node object corresponding to this machine.
                  This field is required by higher level consumers of cluster-api. Example use case is cluster autoscaler
                  with cluster-api as provider. Clean-up logic in the autoscaler compares machines to nodes to find out
                  machines at provider which could not get registered as Kubernetes nodes. With cluster-api as a
                  generic out-of-tree provider for autoscaler, this field is required by autoscaler to be
                  able to have a provider view of the list of machines. Another list of nodes is queried from the k8s apiserver
                  and then a comparison is done to find out unregistered machines and are marked for delete.
                  This field will be set by the actuators and consumed by higher level entities like autoscaler that will
                  be interfacing with cluster-api as generic provider.
                maxLength: 512
                minLength: 1
                type: string
              readinessGates:
                description: |-
                  readinessGates specifies additional conditions to include when evaluating Machine Ready condition.

                  This field can be used e.g. by Cluster API control plane providers to extend the semantic of the
                  Ready condition for the Machine they control, like the kubeadm control provider adding ReadinessGates
                  for the APIServerPodHealthy, SchedulerPodHealthy conditions, etc.

                  Another example are external controllers, e.g. responsible to install special software/hardware on the Machines;
                  they can include the status of those components with a new condition and add this condition to ReadinessGates.

                  NOTE: In case readinessGates conditions start with the APIServer, ControllerManager, Scheduler prefix, and all those
                  readiness gates condition are reporting the same message, when computing the Machine's Ready condition those
                  readinessGates will be replaced by a single entry reporting "Control plane components: " + message.
                  This helps to improve readability of conditions bubbling up to the Machine's owner resource / to the Cluster).
                items:
                  description: MachineReadinessGate contains the type of a Machine
                    condition to be used as a readiness gate.
                  properties:
                    conditionType:
                      description: |-
                        conditionType refers to a condition with matching type in the Machine's condition list.
                        If the conditions doesn't exist, it will be treated as unknown.
                        Note: Both Cluster API conditions or conditions added by 3rd party controllers can be used as readiness gates.
                      maxLength: 316
                      minLength: 1
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                    polarity:
                      description: |-
                        polarity of the conditionType specified in this readinessGate.
                        Valid values are Positive, Negative and omitted.
                        When omitted, the default behaviour will be Positive.
                        A positive polarity means that the condition should report a true status under normal conditions.
                        A negative polarity means that the condition should report a false status under normal conditions.
                      enum:
                      - Positive
                      - Negative
                      type: string
                  required:
                  - conditionType
                  type: object
                maxItems: 32
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - conditionType
                x-kubernetes-list-type: map
              taints:
                description: |-
                  taints are the node taints that Cluster API will manage.
                  This list is not necessarily complete: other Kubernetes components may add or remove other taints from nodes,
                  e.g. the node controller might add the node.kubernetes.io/not-ready taint.
                  Only those taints defined in this list will be added or removed by core Cluster API controllers.

                  There can be at most 64 taints.
                  A pod would have to tolerate all existing taints to run on the corresponding node.

                  NOTE: This list is implemented as a "map" type, meaning that individual elements can be managed by different owners.
                items:
                  description: MachineTaint defines a taint equivalent to corev1.Taint,
                    but additionally having a propagation field.
                  properties:
                    effect:
                      description: effect is the effect for the taint. Valid values
                        are NoSchedule, PreferNoSchedule and NoExecute.
                      enum:
                      - NoSchedule
                      - PreferNoSchedule
                      - NoExecute
                      type: string
                    key:
                      description: |-
                        key is the taint key to be applied to a node.
                        Must be a valid qualified name of maximum size 63 characters
                        with an optional subdomain prefix of maximum size 253 characters,
                        separated by a `/`.
                      maxLength: 317
                      minLength: 1
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*\/)?([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9]$
                      type: string
                    propagation:
                      description: |-
                        propagation defines how this taint should be propagated to nodes.
                        Valid values are 'Always' and 'OnInitialization'.
                        Always: The taint will be continuously reconciled. If it is not set for a node, it will be added during reconciliation.
                        OnInitialization: The taint will be added during node initialization. If it gets removed from the node later on it will not get added again.
                      enum:
                      - Always
                      - OnInitialization
                      type: string
                    value:
                      description: |-
                        value is the taint value corresponding to the taint key.
                        It must be a valid label value of maximum size 63 characters.
                      maxLength: 63
                      minLength: 1
                      pattern: ^(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])?$
                      type: string
                  required:
                  - effect
                  - key
                  - propagation
                  type: object
                maxItems: 64
                minItems: 1
                type: array
                x-kubernetes-list-map-keys:
                - key
                - effect
                x-kubernetes-list-type: map
              version:
                description: |-
                  version defines the desired Kubernetes version.
                  This field is meant to be optionally used by bootstrap providers.
                maxLength: 256
                minLength: 1
                type: string
            required:
            - bootstrap
            - clusterName
            - infrastructureRef
            type: object
          status:
            description: status is the observed state of Machine.
            minProperties: 1
            properties:
              addresses:
                description: |-
                  addresses is a list of addresses assigned to the machine.
                  This field is copied from the infrastructure provider reference.
                items:
                  description: MachineAddress contains information for the node's
                    address.
                  properties:
                    address:
                      description: address is the machine address.
                      maxLength: 256
                      minLength: 1
                      type: string
                    type:
                      description: type is the machine address type, one of Hostname,
                        ExternalIP, InternalIP, ExternalDNS or InternalDNS.
                      enum:
                      - Hostname
                      - ExternalIP
                      - InternalIP
                      - ExternalDNS
                      - InternalDNS
                      type: string
                  required:
                  - address
                  - type
                  type: object
                maxItems: 256
                type: array
                x-kubernetes-list-type: atomic
              certificatesExpiryDate:
                description: |-
                  certificatesExpiryDate is the expiry date of the machine certificates.
                  This value is only set for control plane machines.
                format: date-time
                type: string
              conditions:
                description: |-
                  conditions represents the observations of a Machine's current state.
                  Known condition types are Available, Ready, UpToDate, BootstrapConfigReady, InfrastructureReady, NodeReady,
                  NodeHealthy, Updating, Deleting, Paused.
                  If a MachineHealthCheck is targeting this machine, also HealthCheckSucceeded, OwnerRemediated conditions are added.
                  Additionally control plane Machines controlled by KubeadmControlPlane will have following additional conditions:
                  APIServerPodHealthy, ControllerManagerPodHealthy, SchedulerPodHealthy, EtcdPodHealthy, EtcdMemberHealthy, NodeKubeadmLabelsAndTaintsSet.
                items:
                  description: Condition contains details for one aspect of the current
                    state of this API Resource.
                  properties:
                    lastTransitionTime:
                      description: |-
                        lastTransitionTime is the last time the condition transitioned from one status to another.
                        This should be when the underlying condition changed.  If that is not known, then using the time when the API field changed is acceptable.
                      format: date-time
                      type: string
                    message:
                      description: |-
                        message is a human readable message indicating details about the transition.
                        This may be an empty string.
                      maxLength: 32768
                      type: string
                    observedGeneration:
                      description: |-
                        observedGeneration represents the .metadata.generation that the condition was set based upon.
                        For instance, if .metadata.generation is currently 12, but the .status.conditions[x].observedGeneration is 9, the condition is out of date
                        with respect to the current state of the instance.
                      format: int64
                      minimum: 0
                      type: integer
                    reason:
                      description: |-
                        reason contains a programmatic identifier indicating the reason for the condition's last transition.
                        Producers of specific condition types may define expected values and meanings for this field,
                        and whether the values are considered a guaranteed API.
                        The value should be a CamelCase string.
                        This field may not be empty.
                      maxLength: 1024
                      minLength: 1
                      pattern: ^[A-Za-z]([A-Za-z0-9_,:]*[A-Za-z0-9_])?$
                      type: string
                    status:
                      description: status of the condition, one of True, False, Unknown.
                      enum:
                      - "True"
                      - "False"
                      - Unknown
                      type: string
                    type:
                      description: type of condition in CamelCase or in foo.example.com/CamelCase.
                      maxLength: 316
                      pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*/)?(([A-Za-z0-9][-A-Za-z0-9_.]*)?[A-Za-z0-9])$
                      type: string
                  required:
                  - lastTransitionTime
                  - message
                  - reason
                  - status
                  - type
                  type: object
                maxItems: 32
                type: array
                x-kubernetes-list-map-keys:
                - type
                x-kubernetes-list-type: map
              deletion:
                description: |-
                  deletion contains information relating to removal of the Machine.
                  Only present when the Machine has a deletionTimestamp and drain or wait for volume detach started.
                properties:
                  nodeDrainStartTime:
                    description: |-
                      nodeDrainStartTime is the time when the drain of the node started and is used to determine
                      if the nodeDrainTimeoutSeconds is exceeded.
                      Only present when the Machine has a deletionTimestamp and draining the node had been started.
                    format: date-time
                    type: string
                  waitForNodeVolumeDetachStartTime:
                    description: |-
                      waitForNodeVolumeDetachStartTime is the time when waiting for volume detachment started
                      and is used to determine if the nodeVolumeDetachTimeoutSeconds is exceeded.
                      Detaching volumes from nodes is usually done by CSI implementations and the current state
                      is observed from the node's `.Status.VolumesAttached` field.
                      Only present when the Machine has a deletionTimestamp and waiting for volume detachments had been started.
                    format: date-time
                    type: string
                  waitForPreDrainHookStartTime:
                    description: |-
                      waitForPreDrainHookStartTime is the time when waiting for pre-drain hooks started
                      and is used to determine if the pre-drain hooks are taking too long.
                      Only present when the Machine has a deletionTimestamp and waiting for pre-drain hooks had been started.
                    format: date-time
                    type: string
                  waitForPreTerminateHookStartTime:
                    description: |-
                      waitForPreTerminateHookStartTime is the time when waiting for pre-terminate hooks started
                      and is used to determine if the pre-terminate hooks are taking too long.
                      Only present when the Machine has a deletionTimestamp and waiting for pre-terminate hooks had been started.
                    format: date-time
                    type: string
                type: object
              deprecated:
                description: deprecated groups all the status fields that are deprecated
                  and will be removed when all the nested field are removed.
                properties:
                  v1beta1:
                    description: |-
                      v1beta1 groups all the status fields that are deprecated and will be removed when support for v1beta1 will be dropped.

                      Deprecated: This field is deprecated and is going to be removed when support for v1beta1 will be dropped. Please see https://github.com/kubernetes-sigs/cluster-api/blob/main/docs/proposals/20240916-improve-status-in-CAPI-resources.md for more details.
                    properties:
                      conditions:
                        description: |-
                          conditions defines current service state of the Machine.

                          Deprecated: This field is deprecated and is going to be removed when support for v1beta1 will be dropped. Please see https://github.com/kubernetes-sigs/cluster-api/blob/main/docs/proposals/20240916-improve-status-in-CAPI-resources.md for more details.
                        items:
                          description: |-
                            Condition defines an observation of a Cluster API resource operational state.

                            Deprecated: This type is deprecated and is going to be removed when support for v1beta1 will be dropped. Please see https://github.com/kubernetes-sigs/cluster-api/blob/main/docs/proposals/20240916-improve-status-in-CAPI-resources.md for more details.
                          properties:
                            lastTransitionTime:
                              description: |-
                                lastTransitionTime is the last time the condition transitioned from one status to another.
                                This should be when the underlying condition changed. If that is not known, then using the time when
                                the API field changed is acceptable.
                              format: date-time
                              type: string
                            message:
                              description: |-
                                message is a human readable message indicating details about the transition.
                                This field may be empty.
                              maxLength: 10240
                              minLength: 1
                              type: string
                            reason:
                              description: |-
                                reason is the reason for the condition's last transition in CamelCase.
                                The specific API may choose whether or not this field is considered a guaranteed API.
                                This field may be empty.
                              maxLength: 256
                              minLength: 1
                              type: string
                            severity:
                              description: |-
                                severity provides an explicit classification of Reason code, so the users or machines can immediately
                                understand the current situation and act accordingly.
                                The Severity field MUST be set only when Status=False.
                              maxLength: 32
                              type: string
                            status:
                              description: status of the condition, one of True, False,
                                Unknown.
                              type: string
                            type:
                              description: |-
                                type of condition in CamelCase or in foo.example.com/CamelCase.
                                Many .condition.type values are consistent across resources like Available, but because arbitrary conditions
                                can be useful (see .node.status.conditions), the ability to deconflict is important.
                              maxLength: 256
                              minLength: 1
                              type: string
                          required:
                          - lastTransitionTime
                          - status
                          - type
                          type: object
                        type: array
                      failureMessage:
                        description: |-
                          failureMessage will be set in the event that there is a terminal problem
                          reconciling the Machine and will contain a more verbose string suitable
                          for logging and human consumption.

                          This field should not be set for transitive errors that a controller
                          faces that are expected to be fixed automatically over
                          time (like service outages), but instead indicate that something is
                          fundamentally wrong with the Machine's spec or the configuration of
                          the controller, and that manual intervention is required. Examples
                          of terminal errors would be invalid combinations of settings in the
                          spec, values that are unsupported by the controller, or the
                          responsible controller itself being critically misconfigured.

                          Any transient errors that occur during the reconciliation of Machines
                          can be added as events to the Machine object and/or logged in the
                          controller's output.

                          Deprecated: This field is deprecated and is going to be removed when support for v1beta1 will be dropped. Please see https://github.com/kubernetes-sigs/cluster-api/blob/main/docs/proposals/20240916-improve-status-in-CAPI-resources.md for more details.
                        maxLength: 10240
                        minLength: 1
                        type: string
                      failureReason:
                        description: |-
                          failureReason will be set in the event that there is a terminal problem
                          reconciling the Machine and will contain a succinct value suitable
                          for machine interpretation.

                          This field should not be set for transitive errors that a controller
                          faces that are expected to be fixed automatically over
                          time (like service outages), but instead indicate that something is
                          fundamentally wrong with the Machine's spec or the configuration of
                          the controller, and that manual intervention is required. Examples
                          of terminal errors would be invalid combinations of settings in the
                          spec, values that are unsupported by the controller, or the
                          responsible controller itself being critically misconfigured.

                          Any transient errors that occur during the reconciliation of Machines
                          can be added as events to the Machine object and/or logged in the
                          controller's output.

                          Deprecated: This field is deprecated and is going to be removed when support for v1beta1 will be dropped. Please see https://github.com/kubernetes-sigs/cluster-api/blob/main/docs/proposals/20240916-improve-status-in-CAPI-resources.md for more details.
                        type: string
                    type: object
                type: object
              failureDomain:
                description: failureDomain is the failure domain where the Machine
                  has been scheduled.
                maxLength: 256
                minLength: 1
                type: string
              initialization:
                description: |-
                  initialization provides observations of the Machine initialization process.
                  NOTE: Fields in this struct are part of the Cluster API contract and are used to orchestrate initial Machine provisioning.
                minProperties: 1
                properties:
                  bootstrapDataSecretCreated:
                    description: |-
                      bootstrapDataSecretCreated is true when the bootstrap provider reports that the Machine's boostrap secret is created.
                      NOTE: this field is part of the Cluster API contract, and it is used to orchestrate provisioning.
                      The value of this field is never updated after provisioning is completed.
                    type: boolean
                  infrastructureProvisioned:
                    description: |-
                      infrastructureProvisioned is true when the infrastructure provider reports that Machine's infrastructure is fully provisioned.
                      NOTE: this field is part of the Cluster API contract, and it is used to orchestrate provisioning.
                      The value of this field is never updated after provisioning is completed.
                    type: boolean
                type: object
              lastUpdated:
                description: lastUpdated identifies when the phase of the Machine
                  last transitioned.
                format: date-time
                type: string
              nodeInfo:
                description: |-
                  nodeInfo is a set of ids/uuids to uniquely identify the node.
                  More info: https://kubernetes.io/docs/concepts/nodes/node/#info
                properties:
                  architecture:
                    description: The Architecture reported by the node
                    type: string
                  bootID:
                    description: Boot ID reported by the node.
                    type: string
                  containerRuntimeVersion:
                    description: ContainerRuntime Version reported by the node through
                      runtime remote API (e.g. containerd://1.4.2).
                    type: string
                  kernelVersion:
                    description: Kernel Version reported by the node from 'uname -r'
                      (e.g. 3.16.0-0.bpo.4-amd64).
                    type: string
                  kubeProxyVersion:
                    description: 'Deprecated: KubeProxy Version reported by the node.'
                    type: string
                  kubeletVersion:
                    description: Kubelet Version reported by the node.
                    type: string
                  machineID:
                    description: |-
                      MachineID reported by the node. For unique machine identification
                      in the cluster this field is preferred. Learn more from man(5)
                      machine-id: http://man7.org/linux/man-pages/man5/machine-id.5.html
                    type: string
                  operatingSystem:
                    description: The Operating System reported by the node
                    type: string
                  osImage:
                    description: OS Image reported by the node from /etc/os-release
                      (e.g. Debian GNU/Linux 7 (wheezy)).
                    type: string
                  swap:
                    description: Swap Info reported by the node.
                    properties:
                      capacity:
                        description: Total amount of swap memory in bytes.
                        format: int64
                        type: integer
                    type: object
                  systemUUID:
                    description: |-
                      SystemUUID reported by the node. For unique machine identification
                      MachineID is preferred. This field is specific to Red Hat hosts
                      https://access.redhat.com/documentation/en-us/red_hat_subscription_management/1/html/rhsm/uuid
                    type: string
                required:
                - architecture
                - bootID
                - containerRuntimeVersion
                - kernelVersion
                - kubeProxyVersion
                - kubeletVersion
                - machineID
                - operatingSystem
                - osImage
                - systemUUID
                type: object
              nodeRef:
                description: nodeRef will point to the corresponding Node if it exists.
                properties:
                  name:
                    description: |-
                      name of the node.
                      name must consist of lower case alphanumeric characters, '-' or '.', and must start and end with an alphanumeric character.
                    maxLength: 253
                    minLength: 1
                    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$
                    type: string
                required:
                - name
                type: object
              observedGeneration:
                description: observedGeneration is the latest generation observed
                  by the controller.
                format: int64
                minimum: 1
                type: integer
              phase:
                description: phase represents the current phase of machine actuation.
                enum:
                - Pending
                - Provisioning
                - Provisioned
                - Running
                - Updating
                - Deleting
                - Deleted
                - Failed
                - Unknown
                type: string
            type: object
        required:
        - spec
        type: object
    served: true
    storage: true
    subresources:
      status: {}
