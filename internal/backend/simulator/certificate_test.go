package simulator_test

import (
	"crypto/tls"
	"crypto/x509"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
	"github.com/rehearse/rehearse/internal/backend/simulator"
)

// withCertManagerKinds is onFake, on a server that has cert-manager's kinds.
func withCertManagerKinds(t *testing.T, options simulator.Options) *fixture {
	var crds []*apiextensionsv1.CustomResourceDefinition
	for _, kind := range []string{"Certificate", "Issuer", "ClusterIssuer"} {
		crd, plural := remotetest.Widgets("unused"), strings.ToLower(kind)+"s"
		crd.Name, crd.Spec.Group, crd.Spec.Names.Kind, crd.Spec.Names.Plural = plural+".cert-manager.io", "cert-manager.io", kind, plural
		if kind == "ClusterIssuer" {
			crd.Spec.Scope = apiextensionsv1.ClusterScoped
		}
		crd.Spec.Versions[0].Schema.OpenAPIV3Schema = &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)}
		crd.Spec.Versions[0].Subresources = &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
		crds = append(crds, crd)
	}
	return newFixture(t, fakes.Backend(), options, nil, crds...)
}

// verify checks the key pair in a Secret as a TLS client would, trusting the Secret's own ca.crt.
func (f *fixture) verify(name, host string) *x509.Certificate {
	f.t.Helper()
	f.settle()
	object, err := f.Client.Get(f.t.Context(), f.Resource("secret"), f.Namespace(), name)
	f.Must(err)
	var secret corev1.Secret
	f.Must(runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &secret))
	pair, err := tls.X509KeyPair(secret.Data[corev1.TLSCertKey], secret.Data[corev1.TLSPrivateKeyKey])
	f.Must(err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(secret.Data["ca.crt"])
	_, err = pair.Leaf.Verify(x509.VerifyOptions{DNSName: host, Roots: roots})
	f.Must(err)
	return pair.Leaf
}

func issuesCertificates(f *fixture) {
	app := f.Create("certificate", "{metadata: {name: app}, spec: {secretName: app, dnsNames: [a.test], duration: 3h, issuerRef: {name: own}}}")
	f.Create("issuer", "{metadata: {name: own}, spec: {ca: {secretName: root}}}")
	f.expect("certificates issuers secrets", "app", "own")

	f.Create("clusterissuer", "{metadata: {name: self}, spec: {selfSigned: {}}}")
	f.Create("certificate", "{metadata: {name: root}, spec: {secretName: root, commonName: root, isCA: true, privateKey: {algorithm: ECDSA}, "+
		"issuerRef: {name: self, kind: ClusterIssuer}}}")
	f.expect("certificates issuers clusterissuers", "app Ready", "root Ready", "own Ready", "self Ready")
	if leaf := f.verify("app", "a.test"); leaf.Issuer.CommonName != "root" || leaf.PublicKeyAlgorithm != x509.RSA {
		f.t.Errorf("%v signed a key of %v", leaf.Issuer, leaf.PublicKeyAlgorithm)
	}

	f.patch(app, "", "spec: {dnsNames: [b.test], privateKey: {algorithm: Ed25519}}")
	first := f.verify("app", "b.test")
	f.elapse(2*time.Hour - time.Second)
	f.wantField("certificate", "status.revision", "2")
	f.elapse(time.Second)
	if renewed := f.verify("app", "b.test"); renewed.NotAfter.Sub(first.NotAfter) != 2*time.Hour {
		f.t.Errorf("the renewal ends at %v", renewed.NotAfter)
	}
	f.wantField("certificate", "status.renewalTime", "2000-01-01T04:00:00Z")

	f.Delete(f.list("secrets")[0], background)
	f.patch(f.list("issuers")[0], "", "spec: {ca: null, acme: {}}")
	f.verify("app", "b.test")
	f.Create("certificate", "{metadata: {name: rival}, spec: {secretName: app, dnsNames: [c.test], issuerRef: {name: own}}}")
	f.expect("certificates", "app Ready", "root Ready", "rival")
}

func TestNothingOptionalIsThereUnasked(t *testing.T) {
	f := withCertManagerKinds(t, simulator.Options{})
	f.Create("issuer", "{metadata: {name: own}, spec: {selfSigned: {}}}")
	f.Create("certificate", "{metadata: {name: app}, spec: {secretName: app, dnsNames: [a.test], issuerRef: {name: own}}}")
	f.Create("service", "{metadata: {name: web}, spec: {type: LoadBalancer, ports: [{port: 80}]}}")
	f.workload("deployment", "replicas: 1, minReadySeconds: 300")
	f.expect("nodes secrets issuers certificates deploy", "own", "app", rolledOut(1, 1, 1))
	f.wantField("service", "status.loadBalancer.ingress", "<nil>")
}
