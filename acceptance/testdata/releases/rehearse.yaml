apiVersion: rehearse/v1
kind: Project
controllers:
  foo-v1:
    go: {package: ./controllers/foo/cmd/foo-controller, dir: "${env.CHECKOUT}"}
    args: [--leader-elect, --metrics-bind-address=0, "--health-probe-bind-address=127.0.0.1:${PORT.health}"]
    namespace: foo-system
    manifests:
      - ${env.CHECKOUT}/controllers/foo/config/crd/bases
      - ${env.CHECKOUT}/controllers/foo/config/clientgo/account.yaml
      - ${env.CHECKOUT}/controllers/foo/config/clientgo/role.yaml
  foo:
    go: {package: ./controllers/foo/cmd/foo-runtime, dir: "${env.CHECKOUT}"}
    args:
      - --leader-elect
      - --metrics-bind-address=0
      - --health-probe-bind-address=127.0.0.1:${PORT.health}
      - --webhook-host=127.0.0.1
      - --webhook-port=${WEBHOOK_PORT}
    namespace: foo-system
    manifests:
      - ${env.CHECKOUT}/controllers/foo/config/crd/bases
      - ${env.CHECKOUT}/controllers/foo/config/runtime/account.yaml
      - ${env.CHECKOUT}/controllers/foo/config/runtime/role.yaml
      - ${env.CHECKOUT}/controllers/foo/config/runtime/manifests.yaml
    previous: foo-v1
    replicas: 2
