apiVersion: rehearse/v1
kind: Scenario
name: a Widget gets a ClusterRole
controller: cluster-scoped-child
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
  - expect: {object: "clusterrole/${NAMESPACE}.w"}
