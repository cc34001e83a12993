apiVersion: rehearse/v1
kind: Scenario
name: a machine waits for its cluster and its bootstrap data
controller: mailgun
tags: [create, machine]
given: [objects/cluster.yaml, objects/machine.yaml]
steps:
  - apply: objects/machine-request.yaml
    ownedBy: machine/worker
  - expect:
      object: mailgunmachine/worker
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: WaitingForClusterInfrastructureReady}]
  - patch:
      object: cluster/hello
      subresource: status
      merge: {status: {initialization: {infrastructureProvisioned: true}}}
  - expect:
      object: mailgunmachine/worker
      match:
        status:
          conditions: [{type: Ready, status: "False", reason: WaitingForBootstrapData}]
  - expectMail: {count: 0}
  - patch: {object: machine/worker, merge: {spec: {bootstrap: {dataSecretName: worker}}}}
  - expectMail: {count: 1, subject: "[Urgent] New Machine worker requested", text: One machine please.}
  - expect:
      object: mailgunmachine/worker
      match: {status: {initialization: {provisioned: true}}}
      cel: self.spec.providerID.startsWith("mailgun://")
