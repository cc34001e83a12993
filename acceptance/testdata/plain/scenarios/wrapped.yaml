apiVersion: rehearse/v1
kind: Scenario
name: a wrapped program acts after an hour, and no sooner
controller: wrapped
allow: [{check: cleanup, because: it reconciles nothing}]
steps:
  - wait: 59m
  - expectGone: configmap/late
  - expect: {object: configmap/late, within: 1m}
