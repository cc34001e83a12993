#!/usr/bin/env bash
# Regenerates the reference controllers' CRDs, roles and webhook configuration from their markers,
# and copies Cluster API's CRDs from its module so that they can be embedded.
set -euo pipefail
cd "$(dirname "$0")/.."

tool() { go tool -modfile=tools/go.mod "$@"; }

foo=controllers/foo
mailgun=controllers/mailgun

tool controller-gen crd paths=./$foo/apis/... output:dir=$foo/config/crd/bases
tool controller-gen crd paths=./$mailgun/api/... output:dir=$mailgun/config/crd/bases
tool controller-gen crd paths=./controllers/faulty/api/... output:dir=controllers/faulty/config/crd

module=sigs.k8s.io/cluster-api
go mod download $module
read -r version dir < <(go list -m -f '{{.Version}} {{.Dir}}' $module)
for plural in clusters machines; do
  file=cluster.x-k8s.io_$plural.yaml
  {
    echo "# Copied by hack/manifests.sh from $module $version, core/config/crd/bases."
    echo "# Copyright The Kubernetes Authors. Licensed under the Apache License, Version 2.0."
    cat "$dir/core/config/crd/bases/$file"
  } >$mailgun/config/clusterapi/$file
done

tool controller-gen rbac:roleName=foo-controller paths=./$foo output:dir=$foo/config/clientgo
tool controller-gen rbac:roleName=foo-runtime webhook paths=./$foo/fooruntime output:dir=$foo/config/runtime
tool controller-gen rbac:roleName=mailgun-controller paths=./$mailgun output:dir=$mailgun/config/default
