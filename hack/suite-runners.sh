#!/usr/bin/env bash
# Builds Chainsaw and KUTTL, unmodified, from their Go modules.
# usage: hack/suite-runners.sh DIR
set -euo pipefail
mkdir -p "$1"
out=$(cd "$1" && pwd)
module=$(mktemp -d)
trap 'rm -rf "$module"' EXIT
cd "$module"

# Both implement an interface of package testing that gained a method in Go 1.26.
export GOTOOLCHAIN=go1.25.5 CGO_ENABLED=0
# Chainsaw requires KUTTL v0.20.0, so in one module they share what they compile.
go mod init suites
go get github.com/kyverno/chainsaw@v0.2.12
go build -mod=mod -gcflags=all=-dwarf=false -o "$out/" github.com/kyverno/chainsaw github.com/kudobuilder/kuttl/cmd/kubectl-kuttl
touch "$out/chainsaw"
