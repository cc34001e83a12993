apiVersion: rehearse/v1
kind: Scenario
name: a Widget's settings are written to a file
controller: map-order
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {settings: {colour: red, shape: round, weight: light}}
  - expect: {object: configmap/w, cel: "self.data['widget.conf'].contains('colour=red')"}
