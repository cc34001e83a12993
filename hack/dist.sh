#!/usr/bin/env bash
# Builds release archives of the command, and their checksums.
#
#   PLATFORMS  such as "linux/amd64 darwin/arm64"; the default is this machine's
#   DIST       the folder to write to; the default is dist
#   VERSION    the default is what git describes
#   PLAIN=1    use go build's usual flags, and so its cache; the binary may then need this machine's libc
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
mkdir -p "${DIST:=$root/dist}"
dist=$(cd "$DIST" && pwd)
cd "$root"
version=${VERSION:-$(git describe --tags --always --dirty 2>/dev/null || echo devel)}

flags=(-ldflags "-s -w -X $(go list -m)/internal/app/driver.release=$version")
if [ -z "${PLAIN:-}" ]; then
	flags+=(-trimpath)
	export CGO_ENABLED=0
fi

contents=$(mktemp -d)
trap 'rm -rf "$contents"' EXIT
cp LICENSE README.md "$contents"

archives=()
for platform in ${PLATFORMS:-$(go env GOOS)/$(go env GOARCH)}; do
	archive=rehearse_${version}_${platform/\//_}.tar.gz
	GOOS=${platform%/*} GOARCH=${platform#*/} go build "${flags[@]}" -o "$contents/rehearse" ./cmd/rehearse
	tar -C "$contents" -czf "$contents/$archive" rehearse LICENSE README.md
	mv "$contents/$archive" "$dist"
	archives+=("$archive")
	echo "$dist/$archive"
done

cd "$dist"
if command -v sha256sum >/dev/null; then
	sha256sum "${archives[@]}"
else
	shasum -a 256 "${archives[@]}"
fi >checksums.txt
