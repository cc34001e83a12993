apiVersion: rehearse/v1
kind: Scenario
name: after two days the leader is the same, and its webhook answers
controller: shop
steps:
  - apply: {apiVersion: shop.example.com/v1, kind: Store, metadata: {name: corner}, spec: {}}
  - wait: 2d
  - expect: {kind: leases, namespace: shop-system, count: 1, match: {spec: {leaseTransitions: 0}}, cel: "self.spec.renewTime >= '2000-01-02T23:59:45'"}
  - patch: {object: store/corner, merge: {spec: {foo: changed}}}
  - expectLog: {message: Validation for Store upon update}
  - restart: {}
  - delete: store/corner
  - expectGone: store/corner
