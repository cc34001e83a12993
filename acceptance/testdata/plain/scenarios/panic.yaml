apiVersion: rehearse/v1
kind: Scenario
name: a panic after a minute is found
controller: plain
env: {HABIT: panic}
steps:
  - wait: 2m
  - expectGone: configmap/late
