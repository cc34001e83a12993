apiVersion: rehearse/v1
kind: Scenario
name: stored Foos keep their Deployments
controller: foo
given: objects/foo.yaml
steps:
  - expect:
      object: foo/web
      match:
        spec: {deploymentName: front, replicas: 2}
        status: {availableReplicas: 2, conditions: [{type: Synced, status: "True", reason: Synced}]}
  - expect: {object: deployment/front, ownedBy: foo/web, match: {metadata: {generation: 1}}}
    holds: 1m
  - expect:
      object: deployment/long
      match: {metadata: {generation: 1, labels: {controller: a-name-that-is-longer-than-the-sixty-three-character-111f05733c}}}
  - patch: {object: foo/web, merge: {spec: {replicas: 3}}}
  - expect: {object: deployment/front, match: {spec: {replicas: 3}}}
