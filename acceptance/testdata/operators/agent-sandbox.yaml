apiVersion: rehearse/v1
kind: Scenario
name: lifecycle
controller: agent-sandbox-controller
steps:
  - apply:
      apiVersion: agents.x-k8s.io/v1alpha1
      kind: Sandbox
      metadata: {name: box}
      spec:
        podTemplate: {spec: {containers: [{name: agent, image: agent}]}}
  - expect: {object: pod/box, ownedBy: sandbox/box}
  - patch: {object: sandbox/box, merge: {spec: {replicas: 0}}}
  - expectGone: pod/box
  - patch: {object: sandbox/box, merge: {spec: {replicas: 1}}}
  - expect: {object: sandbox/box, match: {status: {conditions: [{type: Ready, status: "True"}]}}}
  - delete: sandbox/box
  - expectGone: pod/box
