apiVersion: infrastructure.cluster.x-k8s.io/v1alpha1
kind: MailgunMachine
metadata:
  name: worker
  labels: {cluster.x-k8s.io/cluster-name: hello}
spec: {priority: Urgent, request: Plenty of memory., requester: dev@example.com}
