apiVersion: rehearse/v1
kind: Scenario
name: lifecycle
controller: jobset
steps:
  - apply:
      apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      metadata: {name: batch}
      spec:
        suspend: true
        replicatedJobs:
          - name: part
            replicas: 2
            template: {spec: {parallelism: 1, completions: 1, template: {spec: {containers: [{name: work, image: work}]}}}}
  - expect: {kind: Job, ownedBy: jobset/batch, count: 2}
  - patch: {object: jobset/batch, merge: {spec: {suspend: false}}}
  - expect: {object: jobset/batch, match: {status: {terminalState: Completed}}}
  - delete: jobset/batch
  - expect: {kind: Job, count: 0}
---
apiVersion: rehearse/v1
kind: Scenario
name: a Job fails
controller: jobset
workloads: manual
steps:
  - apply:
      apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      metadata: {name: batch}
      spec:
        failurePolicy: {maxRestarts: 2}
        replicatedJobs:
          - name: part
            template: {spec: {backoffLimit: 0, parallelism: 1, completions: 1, template: {spec: {restartPolicy: Never, containers: [{name: work, image: work}]}}}}
  - patch: {object: pod/batch-part-0-0-*, subresource: status, merge: {status: {phase: Failed}}}
  - expect: {object: jobset/batch, match: {status: {restarts: 1}}}
