apiVersion: rehearse/v1
kind: Scenario
name: a Foo is created, scaled and deleted
controller: foo
tags: [create, update, delete]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - expect:
      object: deployment/web
      ownedBy: foo/web
      match:
        spec:
          replicas: 1
          template:
            metadata:
              labels: {app: nginx, controller: web}
            spec:
              containers: [{name: nginx, image: "nginx:latest"}]
  - expect: {object: foo/web, match: {status: {availableReplicas: 1}}}
  - patch: {object: foo/web, merge: {spec: {replicas: 2}}}
  - expect: {object: deployment/web, match: {spec: {replicas: 2}}}
  - expect: {object: foo/web, match: {status: {availableReplicas: 2}}}
  - delete: foo/web
  - expectGone: deployment/web
