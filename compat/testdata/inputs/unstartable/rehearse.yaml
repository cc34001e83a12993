apiVersion: rehearse/v1
kind: Project
controllers:
  unstartable:
    command: [sh, -c, exit 1]
