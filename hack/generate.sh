#!/usr/bin/env bash
# Regenerates the reference controllers' Go code: deep copies, and Foo's clientset, listers and informers.
set -euo pipefail
cd "$(dirname "$0")/.."

tool() { go tool -modfile=tools/go.mod "$@"; }

foo=$(go list -m)/controllers/foo
out=controllers/foo/generated

tool controller-gen object paths=./controllers/foo/apis/... paths=./controllers/mailgun/api/... paths=./controllers/faulty/api/...

rm -rf "$out"
tool client-gen --go-header-file /dev/null --clientset-name versioned \
  --input-base "$foo/apis" --input example/v1alpha1 \
  --output-dir "$out/clientset" --output-pkg "$foo/generated/clientset"
tool lister-gen --go-header-file /dev/null \
  --output-dir "$out/listers" --output-pkg "$foo/generated/listers" \
  "$foo/apis/example/v1alpha1"
tool informer-gen --go-header-file /dev/null --single-directory \
  --versioned-clientset-package "$foo/generated/clientset/versioned" \
  --listers-package "$foo/generated/listers" \
  --output-dir "$out/informers" --output-pkg "$foo/generated/informers" \
  "$foo/apis/example/v1alpha1"
