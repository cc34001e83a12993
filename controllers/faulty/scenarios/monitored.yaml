apiVersion: rehearse/v1
kind: Scenario
name: a monitored Widget gets a monitor
controller: unowned-branch
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
      spec: {monitored: true}
  - expect: {object: configmap/w-monitor}
