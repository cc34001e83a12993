apiVersion: rehearse/v1
kind: Project
controllers:
  shop:
    go: ./cmd
    args:
      - --leader-elect
      - --webhook-port=${WEBHOOK_PORT}
      - --health-probe-bind-address=127.0.0.1:${PORT.health}
    namespace: shop-system
    crds: [config/crd/bases]
    rbac: [config/rbac/role.yaml, config/rbac/leader_election_role.yaml]
    webhooks: [config/webhook/manifests.yaml]
