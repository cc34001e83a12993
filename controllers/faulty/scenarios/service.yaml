apiVersion: rehearse/v1
kind: Scenario
name: a Widget gets a Service
controller: server-defaults
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
  - expect: {object: service/w, ownedBy: widget/w}
