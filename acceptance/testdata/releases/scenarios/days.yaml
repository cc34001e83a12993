apiVersion: rehearse/v1
kind: Scenario
name: the leader keeps its Lease for days, and the standby is still there
controller: foo
steps:
  - apply: ../web.json
  - wait: 48h
  - wait: 45s
  - wait: 100s
  - expect: {object: lease/foo-runtime, namespace: foo-system, match: {spec: {leaseTransitions: 0}}}
  - fault: {when: {verb: update, kind: Deployment}, do: kill-leader}
  - patch: {object: foo/web, merge: {spec: {replicas: 2}}}
  - expect: {object: lease/foo-runtime, namespace: foo-system, match: {spec: {leaseTransitions: 1}}}
