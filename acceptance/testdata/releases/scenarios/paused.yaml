apiVersion: rehearse/v1
kind: Scenario
name: a paused leader is replaced, and exits
controller: foo
steps:
  - fault: {when: {verb: create, kind: Deployment}, do: pause-leader}
  - apply: ../web.json
  - expect: {object: lease/foo-runtime, namespace: foo-system, match: {spec: {leaseTransitions: 1}}}
  - expectLog: leader election lost
  - patch: {object: foo/web, merge: {spec: {replicas: 2}}}
  - expect: {object: deployment/web, match: {spec: {replicas: 2}}}
