#!/usr/bin/env bash
# Runs a command, and fails if it added, changed or removed a file of the work tree.
set -euo pipefail
cd "$(dirname "$0")/.."

# An index of its own leaves what is staged alone.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
snapshot() { GIT_INDEX_FILE=$scratch/index git add --all && GIT_INDEX_FILE=$scratch/index git write-tree; }

before=$(snapshot)
"$@"
if ! git --no-pager diff --stat --exit-code "$before" "$(snapshot)"; then
  echo "These files were stale, and have been brought up to date by: $*" >&2
  exit 1
fi
