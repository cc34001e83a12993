apiVersion: rehearse/v1
kind: Scenario
name: a machine waits for its owner, and for its paused Cluster
controller: mailgun
tags: [machine, paused]
given: [../../../scenarios/mailgun/objects/cluster.yaml, ../../../scenarios/mailgun/objects/machine.yaml]
steps:
  - patch:
      object: cluster/hello
      subresource: status
      merge: {status: {initialization: {infrastructureProvisioned: true}}}
  - patch: {object: machine/worker, merge: {spec: {bootstrap: {dataSecretName: worker}}}}
  - patch: {object: cluster/hello, merge: {spec: {paused: true}}}
  - apply: ../../../scenarios/mailgun/objects/machine-request.yaml
  - expect: {object: mailgunmachine/worker, match: {status: null}}
  - apply: ../../../scenarios/mailgun/objects/machine-request.yaml
    ownedBy: machine/worker
  - expect:
      object: mailgunmachine/worker
      match:
        status:
          conditions: [{type: Paused, status: "True", reason: Paused}]
  - expectMail: {count: 0}
  - patch: {object: cluster/hello, merge: {spec: {paused: false}}}
  - expect:
      object: mailgunmachine/worker
      match:
        status:
          conditions: [{type: Ready, status: "True", reason: Sent}]
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a machine's provider ID comes back, and survives a restore
controller: mailgun
tags: [machine, drift, restore]
given: [../../../scenarios/mailgun/objects/cluster.yaml, ../../../scenarios/mailgun/objects/machine.yaml]
steps:
  - patch:
      object: cluster/hello
      subresource: status
      merge: {status: {initialization: {infrastructureProvisioned: true}}}
  - patch: {object: machine/worker, merge: {spec: {bootstrap: {dataSecretName: worker}}}}
  - apply: ../../../scenarios/mailgun/objects/machine-request.yaml
    ownedBy: machine/worker
  - capture: {as: ID, object: mailgunmachine/worker, path: spec.providerID}
  - patch: {object: mailgunmachine/worker, merge: {spec: {providerID: null}}}
  - restore: {}
  - expect:
      object: mailgunmachine/worker
      match: {spec: {providerID: "${ID}"}, status: {initialization: {provisioned: true}}}
  - delete: machine/worker
  - expectGone: mailgunmachine/worker
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a machine with the annotation ${ANNOTATION} sends nothing until it is taken off
controller: mailgun
tags: [machine]
given: [../../../scenarios/mailgun/objects/cluster.yaml, ../../../scenarios/mailgun/objects/machine.yaml]
cases: [{ANNOTATION: paused}, {ANNOTATION: managed-by}]
steps:
  - apply: ../../../scenarios/mailgun/objects/machine-request.yaml
    ownedBy: machine/worker
  - patch: {object: mailgunmachine/worker, merge: {metadata: {annotations: {"cluster.x-k8s.io/${ANNOTATION}": ""}}}}
  - patch:
      object: cluster/hello
      subresource: status
      merge: {status: {initialization: {infrastructureProvisioned: true}}}
  - patch: {object: machine/worker, merge: {spec: {bootstrap: {dataSecretName: worker}}}}
  - expectMail: {count: 0}
  - patch: {object: mailgunmachine/worker, merge: {metadata: {annotations: {"cluster.x-k8s.io/${ANNOTATION}": null}}}}
  - expectMail: {count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a Machine that is being deleted gets no mail
controller: mailgun
tags: [machine, delete]
given: [../../../scenarios/mailgun/objects/cluster.yaml, ../../../scenarios/mailgun/objects/machine.yaml]
steps:
  - patch:
      object: cluster/hello
      subresource: status
      merge: {status: {initialization: {infrastructureProvisioned: true}}}
  - patch:
      object: machine/worker
      merge: {metadata: {finalizers: [machine.cluster.x-k8s.io]}, spec: {bootstrap: {dataSecretName: worker}}}
  - delete: machine/worker
  - apply: ../../../scenarios/mailgun/objects/machine-request.yaml
    ownedBy: machine/worker
  - expect:
      object: mailgunmachine/worker
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: Deleting}]
  - patch: {object: machine/worker, merge: {metadata: {finalizers: null}}}
  - expectGone: mailgunmachine/worker
  - expectMail: {count: 0}
