apiVersion: rehearse/v1
kind: Project
controllers:
  database:
    command:
      - ${env.DATABASE_OPERATOR}
      - --webhook-port=${WEBHOOK_PORT}
      - --metrics-bind-address=127.0.0.1:${PORT.metrics}
      - --leader-election-namespace=database-system
    manifests: {command: [cat, config/install.yaml]}
mocks:
  billing:
    hosts: [billing.test]
    routes:
      open:
        request: POST /v1/accounts
        status: 201
        json: {id: "acct-${CALL}"}
        effect: true
        idempotencyKey: Idempotency-Key
      close:
        request: "DELETE /v1/accounts/{id}"
        json: {id: "${path.id}"}
