apiVersion: rehearse/v1
kind: Scenario
name: a Widget becomes ready
controller: timestamp
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
  - expect: {object: widget/w, match: {status: {phase: Ready}}}
