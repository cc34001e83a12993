# yaml-language-server: $schema=.rehearse/schema.json
apiVersion: rehearse/v1
kind: Project
controllers:
  notes:
    build: [go, build, -o, bin/manager, ./cmd]
    command: [bin/manager, "--health-probe-bind-address=127.0.0.1:${PORT.health}"]
    crds: [config/crd/bases]
    rbac: [config/rbac/role.yaml]
