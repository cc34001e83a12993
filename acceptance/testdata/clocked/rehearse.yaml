apiVersion: rehearse/v1
kind: Project
controllers:
  clocked:
    go: {package: ./acceptance/testdata/clocked, dir: "${env.CHECKOUT}"}
    reconciles: [configmaps]
