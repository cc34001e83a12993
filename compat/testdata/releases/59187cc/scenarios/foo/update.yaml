apiVersion: rehearse/v1
kind: Scenario
name: a new deploymentName replaces the Deployment
controller: foo
tags: [update]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - patch: {object: foo/web, merge: {spec: {deploymentName: shop}}}
  - expect: {object: deployment/shop, ownedBy: foo/web}
  - expectGone: deployment/web
---
apiVersion: rehearse/v1
kind: Scenario
name: a Foo with no replicas leaves scaling to others
controller: foo
tags: [update, drift]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web}
  - name: an autoscaler adds a pod
    patch: {object: deployment/web, merge: {spec: {replicas: 2}}}
  - expect: {object: foo/web, match: {status: {availableReplicas: 2}}}
  - expect: {object: deployment/web, match: {spec: {replicas: 2}}}
