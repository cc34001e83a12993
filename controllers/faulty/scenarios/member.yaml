apiVersion: rehearse/v1
kind: Scenario
name: a Widget gets one member
controller: generate-name
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
  - expect: {kind: ConfigMap, labels: {widget: w}, count: 1}
