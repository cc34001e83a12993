apiVersion: rehearse/v1
kind: Scenario
name: a Widget has a copy of its source
controller: unwatched-source
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: defaults}, data: {colour: red}}
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {source: defaults}
  - expect: {object: configmap/w, match: {data: {colour: red}}}
