apiVersion: rehearse/v1
kind: Scenario
name: lifecycle
controller: rabbitmq
steps:
  - apply:
      apiVersion: rabbitmq.com/v1beta1
      kind: RabbitmqCluster
      metadata: {name: queue}
  - expect: {object: statefulset/queue-server, ownedBy: rabbitmqcluster/queue}
  - delete: rabbitmqcluster/queue
  - expectGone: statefulset/queue-server
