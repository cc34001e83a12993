apiVersion: rehearse/v1
kind: Project
controllers:
  silent:
    command: [sh, -c, "touch started; exec sleep 60"]
