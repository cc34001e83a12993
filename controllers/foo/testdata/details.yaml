apiVersion: rehearse/v1
kind: Scenario
name: negative replicas are refused
controller: foo
tags: [create]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: -1}
    rejected: {reason: Invalid, message: spec.replicas}
  - expectGone: foo/web
---
apiVersion: rehearse/v1
kind: Scenario
name: of two Foos that ask for one name, the second waits for the first to go
controller: foo
tags: [conflict]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: first}
      spec: {deploymentName: web, replicas: 1}
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: second}
      spec: {deploymentName: web, replicas: 2}
  - expect: {object: deployment/web, ownedBy: foo/first, match: {spec: {replicas: 1}}}
  - delete: foo/first
  - expect: {object: deployment/web, ownedBy: foo/second, match: {spec: {replicas: 2}}}
---
apiVersion: rehearse/v1
kind: Scenario
name: status follows the Deployment's, with no new event
controller: foo
tags: [update]
workloads: manual
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 3}
  - expect: {object: foo/web, match: {status: {availableReplicas: 0}}}
  - patch:
      object: deployment/web
      subresource: status
      merge: {status: {replicas: 3, readyReplicas: 2, availableReplicas: 2}}
  - expect: {object: foo/web, match: {status: {availableReplicas: 2}}}
  - expectEvent: {object: foo/web, reason: Synced, count: 1}
---
apiVersion: rehearse/v1
kind: Scenario
name: a changed image is put back, and a sidecar stays
controller: foo
tags: [drift]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - patch:
      object: deployment/web
      strategic:
        spec:
          template:
            spec:
              containers: [{name: nginx, image: "nginx:old"}, {name: sidecar, image: "proxy:1"}]
  - expect:
      object: deployment/web
      match:
        spec:
          template:
            spec:
              containers: [{name: nginx, image: "nginx:latest"}, {name: sidecar, image: "proxy:1"}]
---
apiVersion: rehearse/v1
kind: Scenario
name: a Foo whose deploymentName is emptied has no Deployment
controller: foo
tags: [update]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - patch: {object: foo/web, merge: {spec: {deploymentName: ""}}}
  - expectGone: deployment/web
  - expect: {object: foo/web, match: {status: {availableReplicas: 0}}}
---
apiVersion: rehearse/v1
kind: Scenario
name: a create whose reply is lost makes one Deployment
controller: foo
tags: [fault]
steps:
  - fault: {when: {verb: create, kind: Deployment}, do: lost-reply}
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - expect: {kind: Deployment, count: 1, ownedBy: foo/web}
  - expectEvent: {object: foo/web, type: Warning, count: 0}
