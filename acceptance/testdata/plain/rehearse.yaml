apiVersion: rehearse/v1
kind: Project
controllers:
  plain:
    go: {package: ./acceptance/testdata/plain, dir: "${env.CHECKOUT}"}
  wrapped:
    go: {package: ./acceptance/testdata/plain, dir: "${env.CHECKOUT}"}
    command: [sh, -c, 'echo starting; "$0"', "${BINARY}"]
  parent:
    go: {package: ./acceptance/testdata/plain, dir: "${env.CHECKOUT}"}
    env: {HABIT: child}
