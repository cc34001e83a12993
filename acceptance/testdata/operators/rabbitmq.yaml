apiVersion: rehearse/v1
kind: Scenario
name: lifecycle
controller: cluster-operator
# Two hours would be spent on every plan that meets the race in its finalizer.
recoverWithin: 2m
steps:
  - apply:
      apiVersion: rabbitmq.com/v1beta1
      kind: RabbitmqCluster
      metadata: {name: queue}
  - expect: {object: statefulset/queue-server, ownedBy: rabbitmqcluster/queue}
  - delete: rabbitmqcluster/queue
  - expectGone: statefulset/queue-server
