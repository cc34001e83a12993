apiVersion: rehearse/v1
kind: Scenario
name: a Widget is registered in its controller's namespace
controller: other-namespace
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
  - expect: {object: "configmap/${NAMESPACE}.w", namespace: widget-system}
