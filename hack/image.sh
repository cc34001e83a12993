#!/usr/bin/env bash
# Builds a reference controller's image with no registry: there is no base image to pull.
# usage: hack/image.sh foo-controller|foo-runtime|mailgun-controller [TAG]
set -euo pipefail
cd "$(dirname "$0")/.."

name=${1:-}
case $name in
  foo-controller | foo-runtime) package=./controllers/foo/cmd/$name ;;
  mailgun-controller) package=./controllers/mailgun/cmd/$name ;;
  *)
    echo "usage: $0 foo-controller|foo-runtime|mailgun-controller [TAG]" >&2
    exit 2
    ;;
esac

context=$(mktemp -d)
trap 'rm -rf "$context"' EXIT
umask 022
mkdir "$context/root"

# Only Mailgun is reached through public CAs. The API server's CA comes with the ServiceAccount.
if [[ $name == mailgun-controller ]]; then
  roots=${SSL_CERT_FILE:-}
  for file in /etc/ssl/certs/ca-certificates.crt /etc/pki/tls/certs/ca-bundle.crt /etc/ssl/cert.pem; do
    [[ -z $roots && -s $file ]] && roots=$file
  done
  if [[ ! -s $roots ]]; then
    echo "$0: found no CA roots to copy into the image; set SSL_CERT_FILE to a PEM bundle" >&2
    exit 1
  fi
  mkdir -p "$context/root/etc/ssl/certs"
  cat "$roots" >"$context/root/etc/ssl/certs/ca-certificates.crt"
fi

# With CGO_ENABLED=1 the C linker makes it static, and packages compiled for the tests are reused.
flags='-s -w'
[[ ${CGO_ENABLED:-0} == 0 ]] || flags+=' -linkmode external -extldflags -static'
CGO_ENABLED=${CGO_ENABLED:-0} GOOS=linux go build -ldflags "$flags" -o "$context/root/controller" "$package"
cp controllers/Dockerfile "$context"
docker build --tag "${2:-$name:dev}" "$context"
