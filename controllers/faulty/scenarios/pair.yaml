apiVersion: rehearse/v1
kind: Scenario
name: a Widget gets its settings and a ServiceAccount
controller: two-writes
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {settings: {colour: red}}
  - expect: {object: configmap/w, ownedBy: widget/w}
  - expect: {object: serviceaccount/w, ownedBy: widget/w}
