apiVersion: rehearse/v1
kind: Scenario
name: two Widgets get their settings
controller: stale-standby
steps:
  - apply: {apiVersion: faulty.example.com/v1alpha1, kind: Widget, metadata: {name: w}}
  - expect: {object: configmap/w, ownedBy: widget/w}
  - apply: {apiVersion: faulty.example.com/v1alpha1, kind: Widget, metadata: {name: other}}
  - expect: {object: configmap/other, ownedBy: widget/other}
