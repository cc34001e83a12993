apiVersion: rehearse/v1
kind: Scenario
name: a StatefulSet follows its Widget's service name
controller: stale-replace
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {settings: {service: old}}
  - expect: {object: statefulset/w, ownedBy: widget/w, match: {spec: {serviceName: old}}}
  - patch: {object: widget/w, merge: {spec: {settings: {service: new}}}}
  - expect: {object: statefulset/w, match: {spec: {serviceName: new}}}
