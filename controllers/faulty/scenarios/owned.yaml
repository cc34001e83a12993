apiVersion: rehearse/v1
kind: Scenario
name: a Widget owns a ConfigMap
controller: fixed-name
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {settings: {colour: red}}
  - expect: {kind: ConfigMap, ownedBy: widget/w, match: {data: {colour: red}}}
