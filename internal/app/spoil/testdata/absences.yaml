apiVersion: rehearse/v1
kind: Scenario
name: absences
controller: foo
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: site, annotations: {colour: blue}}
      spec: {deploymentName: front, replicas: 2}
  - expect: {kind: pods, labels: {app: nginx}, count: 2}
  - expectEvent: {object: foo/site, type: Warning, count: 0}
  - expectEvent: {reason: ErrResourceExists, count: 0} # never there
  - patch: {object: foo/site, merge: {metadata: {annotations: {colour: null}}}}
  - expect:
      object: foo/site
      match:
        metadata:
          deletionTimestamp: null
          annotations: {colour: null}
  - delete: foo/site
  - expectGone: deployment/front
  - expectGone: pod/front-*
  - expect: {kind: pods, labels: {app: nginx}, count: 0}
