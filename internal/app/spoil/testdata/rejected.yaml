apiVersion: rehearse/v1
kind: Scenario
name: refusals
controller: foo
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: site}
      spec: {deploymentName: front, replicas: -1}
    rejected: {reason: Invalid, message: spec.replicas}
  - expect: {kind: foos, count: 0}
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: site}
      spec: {deploymentName: front, replicas: 1}
  - patch: {object: foo/site, json: [{op: replace, path: /spec/replicas, value: -1}]}
    rejected: Invalid
  - patch: {object: foo/site, merge: {spec: {replicas: -1}}}
    rejected: true
  - expect: {object: deployment/front, match: {spec: {replicas: 1}}}
