apiVersion: rehearse/v1
kind: Scenario
name: lifecycle
controller: ray-operator
steps:
  - apply:
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata: {name: lab}
      spec:
        headGroupSpec: {template: {spec: {containers: [{name: ray, image: ray}]}}}
        workerGroupSpecs:
          - {groupName: cpu, replicas: 1, minReplicas: 0, maxReplicas: 3, template: {spec: {containers: [{name: ray, image: ray}]}}}
  - expect: {object: raycluster/lab, match: {status: {readyWorkerReplicas: 1}}}
  - patch: {object: raycluster/lab, json: [{op: replace, path: /spec/workerGroupSpecs/0/replicas, value: 2}]}
  - expect: {object: raycluster/lab, match: {status: {readyWorkerReplicas: 2}}}
  - delete: raycluster/lab
  - expect: {kind: Pod, count: 0}
