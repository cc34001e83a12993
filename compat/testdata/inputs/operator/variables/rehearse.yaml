apiVersion: rehearse/v1
kind: Project
controllers:
  notes:
    build: [go, build, -o, bin/manager, ../cmd]
    command: [bin/manager]
    crds: [../config/crd/bases]
    env:
      MY_CONFIG: ${KUBECONFIG}
      MY_NAMESPACE: ${NAMESPACE}
      MY_PORT: ${PORT.health}
      MY_WEBHOOK_PORT: ${WEBHOOK_PORT}
      MY_CERTIFICATES: ${WEBHOOK_CERT_DIR}
      MY_URL: ${mocks.shelf.url}
      MY_ADDRESS: ${mocks.shelf.address}
      MY_COLOUR: ${env.COMPAT_COLOUR}
      MY_LITERAL: $${plain}
    args:
      - reply=${mocks.shelf.url}/books/atlas?page=7
      - MY_CONFIG
      - MY_NAMESPACE
      - MY_PORT
      - MY_WEBHOOK_PORT
      - MY_CERTIFICATES/tls.crt
      - MY_CERTIFICATES/tls.key
      - MY_CERTIFICATES/ca.crt
      - MY_URL
      - MY_ADDRESS
      - MY_COLOUR
      - MY_LITERAL
      - COMPAT_COLOUR
      - KUBECONFIG
      - HOME/.kube/config
      - TMPDIR/k8s-webhook-server/serving-certs/tls.crt
      - POD_NAMESPACE
      - POD_NAME
      - KUBERNETES_SERVICE_HOST
      - HTTP_PROXY
      - HTTPS_PROXY
      - NO_PROXY
      - http_proxy
      - https_proxy
      - no_proxy
      - NODE_USE_ENV_PROXY
      - SSL_CERT_FILE/
      - REQUESTS_CA_BUNDLE/
      - CURL_CA_BUNDLE/
      - NODE_EXTRA_CA_CERTS/
      - AWS_CA_BUNDLE/
mocks:
  shelf:
    routes:
      read:
        request: GET /books/{title}
        body: ${CALL} ${path.title} ${query.page}
