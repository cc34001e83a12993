apiVersion: rehearse/v1
kind: Scenario
name: a Widget is served by a Deployment
controller: changed-selector
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
  - expect: {kind: Deployment, count: 1, ownedBy: widget/w}
  - patch: {object: widget/w, merge: {spec: {size: 2}}}
  - expect: {kind: Deployment, match: {spec: {replicas: 2}}}
