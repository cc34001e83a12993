apiVersion: rehearse/v1
kind: Scenario
name: a failed pod is replaced
controller: failed-pods
steps:
  - apply:
      apiVersion: faulty.example.com/v1alpha1
      kind: Widget
      metadata: {name: w}
  - expect: {kind: Pod, count: 1, ownedBy: widget/w}
  - patch: {object: pod/w-*, subresource: status, merge: {status: {phase: Failed}}}
  - expect: {kind: Pod, count: 1, ownedBy: widget/w, match: {status: {phase: Running}}}
