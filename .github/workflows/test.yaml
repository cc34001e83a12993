name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  make:
    name: ${{ matrix.target }}
    runs-on: ubuntu-latest
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        target: [lint, check-generated, test-unit, test-race, test-envtest, test-acceptance, test-toolchains, test-kind]
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/cache@v4
        if: matrix.target == 'test-envtest' || matrix.target == 'test-kind'
        with:
          path: ~/.cache/rehearse
          key: control-plane-${{ runner.os }}-${{ hashFiles('internal/backend/provision/controlplane/module.mod') }}
      # Ubuntu otherwise denies the user namespaces that give a process the files of a pod.
      - run: sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
      - run: make "$TARGET"
        env:
          TARGET: ${{ matrix.target }}
