apiVersion: rehearse/v1
kind: Project
controllers:
  unbuildable:
    build: [sh, -c, exit 1]
    command: [bin/manager]
