apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MailgunCluster
metadata: {name: hello}
spec: {priority: Urgent, request: "Three nodes, by Friday.", requester: dev@example.com}
