apiVersion: rehearse/v1
kind: Scenario
name: a ConfigMap follows its Widget's settings
controller: takeover
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {settings: {colour: red}}
  - expect: {object: configmap/w, ownedBy: widget/w, match: {data: {colour: red}}}
  - patch: {object: widget/w, merge: {spec: {settings: {colour: blue}}}}
  - expect: {object: configmap/w, match: {data: {colour: blue}}}
