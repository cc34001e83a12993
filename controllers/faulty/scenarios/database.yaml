apiVersion: rehearse/v1
kind: Scenario
name: a Widget has a StatefulSet and its settings
controller: stale-checksum
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {settings: {colour: red}}
  - expect: {object: configmap/w, match: {data: {colour: red}}}
  - expect: {object: statefulset/w, ownedBy: widget/w}
