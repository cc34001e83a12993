apiVersion: rehearse/v1
kind: Scenario
name: a process gets its variables
controller: notes
steps:
  - apply: ../config/samples/note.yaml
  - expect:
      object: configmap/sample
      match:
        data:
          MY_NAMESPACE: ${NAMESPACE}
          MY_COLOUR: teal
          MY_LITERAL: $${plain}
          MY_CERTIFICATES-tls.crt: exists
          MY_CERTIFICATES-tls.key: exists
          MY_CERTIFICATES-ca.crt: exists
          COMPAT_COLOUR: teal
          HOME-.kube-config: exists
          TMPDIR-k8s-webhook-server-serving-certs-tls.crt: exists
          POD_NAMESPACE: ${NAMESPACE}
          POD_NAME: null
          KUBERNETES_SERVICE_HOST: null
          NODE_USE_ENV_PROXY: "1"
          SSL_CERT_FILE: exists
          REQUESTS_CA_BUNDLE: exists
          CURL_CA_BUNDLE: exists
          NODE_EXTRA_CA_CERTS: exists
          AWS_CA_BUNDLE: exists
      cel:
        - self.data.reply.matches('^[0-9]+ atlas 7$')
        - self.data.MY_CONFIG == self.data.KUBECONFIG
        - int(self.data.MY_PORT) > 0 && int(self.data.MY_WEBHOOK_PORT) > 0
        - self.data.MY_URL == 'http://' + self.data.MY_ADDRESS
        - self.data.HTTP_PROXY.startsWith('http://127.0.0.1:') && self.data.HTTPS_PROXY == self.data.HTTP_PROXY
        - self.data.http_proxy == self.data.HTTP_PROXY && self.data.https_proxy == self.data.HTTP_PROXY
        - self.data.NO_PROXY.contains('127.0.0.1') && self.data.no_proxy == self.data.NO_PROXY
---
apiVersion: rehearse/v1
kind: Scenario
name: a scenario gets its variables
controller: foo
cases: [{size: 2}]
steps:
  - apply: {apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: web}, spec: {deploymentName: web, replicas: "${size}"}}
  - capture: {as: replicas, object: deployment/web, path: spec.replicas}
  - apply:
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: seen}
      data: {colour: "${env.COMPAT_COLOUR}", size: "${string:replicas}", namespace: "${NAMESPACE}", literal: "$${size}"}
  - expect:
      object: configmap/seen
      match: {data: {colour: teal, size: "2"}}
      cel: [self.data.namespace == self.metadata.namespace, "self.data.literal == '$' + '{size}'"]
  - expect: {object: foo/web, cel: "self.metadata.uid == '${uid:foo/web}'"}
