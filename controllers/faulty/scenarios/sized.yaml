apiVersion: rehearse/v1
kind: Scenario
name: a Widget has one replica unless it says otherwise
controller: nil-pointer
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
  - expect: {object: configmap/w, match: {data: {size: "1"}}}
