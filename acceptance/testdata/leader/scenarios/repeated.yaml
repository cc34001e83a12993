apiVersion: rehearse/v1
kind: Scenario
name: the leader outlasts its lease
controller: shop
steps:
  - apply: {apiVersion: shop.example.com/v1, kind: Store, metadata: {name: corner}, spec: {}}
  - wait: 20s
  - expect: {kind: leases, namespace: shop-system, count: 1, match: {spec: {leaseTransitions: 0}}}
  - delete: store/corner
  - expectGone: store/corner
