apiVersion: rehearse/v1
kind: Scenario
name: a StatefulSet runs the image of its Widget's source
controller: refused-roll
given:
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: release}, data: {name: database, image: postgres}}
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {source: release}
  - expect: {object: statefulset/w, ownedBy: widget/w}
  - patch: {object: widget/w, merge: {spec: {size: 2}}}
  - expect: {object: statefulset/w, match: {spec: {replicas: 2}}}
