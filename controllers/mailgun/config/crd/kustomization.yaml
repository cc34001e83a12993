apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - bases/infrastructure.cluster.x-k8s.io_mailgunclusters.yaml
  - bases/infrastructure.cluster.x-k8s.io_mailgunclustertemplates.yaml
  - bases/infrastructure.cluster.x-k8s.io_mailgunmachines.yaml
  - bases/infrastructure.cluster.x-k8s.io_mailgunmachinetemplates.yaml
