apiVersion: rehearse/v1
kind: Project
controllers:
  greeter:
    command: [python3, greeter.py]
    crds: [crd.yaml]
