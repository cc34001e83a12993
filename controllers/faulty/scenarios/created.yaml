apiVersion: rehearse/v1
kind: Scenario
name: a Widget has its settings
controller: create-only
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {settings: {colour: red}}
  - expect: {object: configmap/w, match: {data: {colour: red}}}
