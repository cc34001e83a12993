apiVersion: rehearse/v1
kind: Scenario
name: a Widget with a source becomes ready
controller: unsynced-cache
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: defaults}}
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {source: defaults}
  - expect: {object: widget/w, match: {status: {phase: Ready}}}
