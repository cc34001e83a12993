apiVersion: rehearse/v1
kind: Scenario
name: a Widget is granted a role
controller: namespace-blind
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {}
  - expect: {kind: ClusterRole, labels: {app: widget}, count: 1}
