#!/usr/bin/env bash
# Runs only the tests that carry a build tag, and the scenario suite if REHEARSE_BACKEND is set.
# usage: hack/test-tagged.sh TAG [GO TEST FLAGS...]
set -euo pipefail
cd "$(dirname "$0")/.."

tag=$1
shift
files=$(grep -rlE --include='*_test.go' "^//go:build (.*[ (])?$tag( |\)|$)" . | sort)
# The longest start first: the suite, and then the packages with the most files.
packages=$(xargs -n 1 dirname <<<"$files" | sort | uniq -c | sort -k1,1nr -k2 | awk '{print $2}')
if [[ -n ${REHEARSE_BACKEND:-} ]]; then
	files+=$'\n'./scenarios/suite_test.go
	packages="./scenarios $packages"
fi
tests=$(xargs sed -nE 's/^func ((Test|Example|Fuzz)[A-Za-z0-9_]*)\(.*/\1/p' <<<"$files" | sort -u | paste -sd '|' -)

# shellcheck disable=SC2086 # one word a package
exec go test -count=1 -timeout 30m -tags "$tag" -run "^($tests)\$" "$@" $packages
