apiVersion: cluster.x-k8s.io/v1beta2
kind: Machine
metadata:
  name: worker
  labels: {cluster.x-k8s.io/cluster-name: hello}
spec:
  clusterName: hello
  bootstrap:
    configRef: {apiGroup: bootstrap.cluster.x-k8s.io, kind: KubeadmConfig, name: worker}
  infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MailgunMachine, name: worker}
