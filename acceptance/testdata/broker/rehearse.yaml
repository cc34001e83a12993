apiVersion: rehearse/v1
kind: Project
controllers:
  broker:
    go: {package: ./acceptance/testdata/broker, dir: "${env.CHECKOUT}"}
    reconciles: [ConfigMap]
    rbac: [role.yaml]
    env: {JOIN: once}
mocks:
  broker:
    hosts: ["*.${NAMESPACE}.svc", 10.0.0.0/8]
    routes:
      ready: GET /ready
      user: {request: POST /users, effect: true, idempotencyKey: Idempotency-Key}
    logs:
      start: {labels: {app: broker}, stdout: "${NOW} loading\nstarted\n"}
    exec:
      join: {command: "broker-ctl join *", labels: {app: broker}, stdout: "member-${pod.name}", effect: true}
      ensure: {command: "broker-ctl join --if-absent *", stdout: "member-${pod.name}"}
