apiVersion: rehearse/v1
kind: Scenario
name: a waiver
controller: timestamp
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: lamp}
  - expect: {object: widget/lamp, match: {status: {phase: Ready}}}
allow:
  - {check: idempotent, kind: Widget, path: status.since, because: it is a heartbeat}
