apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: hello}
spec:
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MailgunCluster, name: hello}
