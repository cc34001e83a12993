apiVersion: rehearse/v1
kind: Scenario
name: a Widget with no size is scaled by another controller
controller: [autoscaler-fight, autoscaler]
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
  - expect: {object: deployment/w, match: {spec: {replicas: 2}}}
