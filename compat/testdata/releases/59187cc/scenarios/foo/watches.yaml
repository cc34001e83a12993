apiVersion: rehearse/v1
kind: Scenario
name: an old view of a deleted Foo does not bring its Deployment back
controller: foo
tags: [delete, fault]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 0}
  - fault: {when: {kind: Foo}, do: stale}
  - delete: {object: foo/web, cascade: foreground}
  - expectGone: foo/web
  - expectGone: deployment/web
---
apiVersion: rehearse/v1
kind: Scenario
name: a deletion that the watch missed is noticed at the next list
controller: foo
tags: [delete, drift, fault]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - fault: {when: {kind: Deployment}, do: drop-watch}
  - delete: deployment/web
  - expect: {object: deployment/web, ownedBy: foo/web}
---
apiVersion: rehearse/v1
kind: Scenario
name: a restart on an earlier view does not undo a rename
controller: foo
tags: [update, restart, fault]
steps:
  - apply:
      apiVersion: example.com/v1alpha1
      kind: Foo
      metadata: {name: web}
      spec: {deploymentName: web, replicas: 1}
  - patch: {object: foo/web, merge: {spec: {deploymentName: shop}}}
  - capture: {as: SHOP, object: deployment/shop, path: metadata.uid}
  - fault: {when: {kind: Foo}, do: rewind}
  - patch: {object: foo/web, merge: {spec: {replicas: 2}}}
  - expect: {object: deployment/shop, match: {metadata: {uid: "${SHOP}"}, spec: {replicas: 2}}}
  - expectGone: deployment/web
