apiVersion: rehearse/v1
kind: Scenario
name: a ConfigMap comes and goes with its Widget
controller: invalid-label
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {settings: {colour: red}}
  - expect: {object: configmap/w, ownedBy: widget/w, match: {data: {colour: red}}}
  - delete: widget/w
  - expectGone: configmap/w
