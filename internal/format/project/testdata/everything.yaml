apiVersion: rehearse/v1
kind: Project
quiet: 250ms
controllers:
  shop:
    build: [go, build, -o, "bin/${env.SHOP}"]
    command: ["bin/${env.SHOP}", "--probes=127.0.0.1:${PORT.health}"]
    args: [2]
    env: {BILLING_URL: "${mocks.billing.url}", DEBUG: yes}
    image: shop:dev
    crds: [config\crd]
    externalCRDs: [others, {module: sigs.k8s.io/cluster-api, path: core}]
    rbac: role.yaml
    webhooks: [hooks.yaml]
    manifests: {command: [kustomize, build]}
    setup:
      - setup.yaml
      - {apiVersion: v1, kind: Secret, metadata: {name: key}}
    reconciles: [shops]
    namespace: shop-system
    webhookPort: ${env.SHOP_PORT}
    allow: [{check: cleanup, kind: pvc, because: data is kept}]
mocks:
  mail: {type: mailgun}
  billing:
    hosts: [Billing.example.com]
    routes:
      open:
        request: POST /v1/accounts
        status: 201
        json: {id: "acct-${CALL}"}
        effect: true
        idempotencyKey: Idempotency-Key
      get:
        request: "GET /v1/accounts/{id}"
        replies:
          - json: {id: "${path.id}", state: pending}
          - json: {id: "${path.id}", state: active}
