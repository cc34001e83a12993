package simulator

import (
	"cmp"
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"fmt"
	"net"
	"net/url"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/util/keyutil"
)

// cert-manager's default and least lifetimes of a certificate.
const (
	defaultLifetime  = 90 * 24 * time.Hour
	shortestLifetime = time.Hour
)

// keyPair is a certificate with its key, and both as a Secret holds them.
type keyPair struct {
	leaf *x509.Certificate
	key  crypto.PrivateKey
	data map[string][]byte
}

func parseKeyPair(data map[string][]byte) (*keyPair, error) {
	pair, err := tls.X509KeyPair(data[corev1.TLSCertKey], data[corev1.TLSPrivateKeyKey])
	if err != nil {
		return nil, err
	}
	leaf, err := x509.ParseCertificate(pair.Certificate[0])
	return &keyPair{leaf: leaf, key: pair.PrivateKey, data: data}, err
}

// issue makes a key and its certificate. With no signer, it signs itself.
func issue(spec *certificateSpec, signer *keyPair) (*keyPair, error) {
	template, err := spec.template()
	if err != nil {
		return nil, err
	}
	key, keyPEM, err := spec.newKey()
	if err != nil {
		return nil, err
	}
	parent := cmp.Or(signer, &keyPair{leaf: template, key: key})
	signed, err := x509.CreateCertificate(rand.Reader, template, parent.leaf, key.Public(), parent.key)
	if err != nil {
		return nil, err
	}
	chain := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed})
	root := chain
	if signer != nil {
		if root = signer.data[authorityKey]; len(root) == 0 {
			root = signer.data[corev1.TLSCertKey]
		}
		if intermediates := signer.data[corev1.TLSCertKey]; !slices.Equal(intermediates, root) {
			chain = append(chain, intermediates...)
		}
	}
	return parseKeyPair(map[string][]byte{corev1.TLSCertKey: chain, corev1.TLSPrivateKeyKey: keyPEM, authorityKey: root})
}

func (spec *certificateSpec) template() (*x509.Certificate, error) {
	lifetime, err := time.ParseDuration(cmp.Or(spec.Duration, defaultLifetime.String()))
	if err != nil {
		return nil, err
	}
	if lifetime < shortestLifetime {
		return nil, fmt.Errorf("its duration is below %v", shortestLifetime)
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: spec.CommonName, Organization: spec.Subject.Organizations, OrganizationalUnit: spec.Subject.OrganizationalUnits},
		NotBefore: now().Time, NotAfter: now().Add(lifetime), DNSNames: spec.DNSNames, EmailAddresses: spec.EmailAddresses,
		IsCA: spec.IsCA, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageKeyEncipherment,
	}
	if spec.IsCA {
		template.KeyUsage |= x509.KeyUsageCertSign
	}
	for _, usage := range spec.Usages {
		switch usage {
		case "server auth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
		case "client auth":
			template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageClientAuth)
		}
	}
	for _, text := range spec.IPAddresses {
		address := net.ParseIP(text)
		if address == nil {
			return nil, fmt.Errorf("%q is no IP address", text)
		}
		template.IPAddresses = append(template.IPAddresses, address)
	}
	for _, text := range spec.URIs {
		parsed, err := url.Parse(text)
		if err != nil {
			return nil, err
		}
		template.URIs = append(template.URIs, parsed)
	}
	return template, nil
}

func (spec *certificateSpec) newKey() (key crypto.Signer, encoded []byte, err error) {
	wanted := spec.PrivateKey
	algorithm := cmp.Or(wanted.Algorithm, "RSA")
	curve := map[int]elliptic.Curve{0: elliptic.P256(), 256: elliptic.P256(), 384: elliptic.P384(), 521: elliptic.P521()}[wanted.Size]
	switch bits := cmp.Or(wanted.Size, 2048); {
	case algorithm == "RSA" && bits >= 2048 && bits <= 8192:
		key, err = rsa.GenerateKey(rand.Reader, bits)
	case algorithm == "ECDSA" && curve != nil:
		key, err = ecdsa.GenerateKey(curve, rand.Reader)
	case algorithm == "Ed25519":
		_, key, err = ed25519.GenerateKey(rand.Reader)
	default:
		err = fmt.Errorf("there is no %s key of size %d", algorithm, wanted.Size)
	}
	if err != nil {
		return nil, nil, err
	}
	if wanted.Encoding != "PKCS8" && algorithm != "Ed25519" {
		encoded, err = keyutil.MarshalPrivateKeyToPEM(key)
		return key, encoded, err
	}
	encoded, err = x509.MarshalPKCS8PrivateKey(key)
	return key, pem.EncodeToMemory(&pem.Block{Type: keyutil.PrivateKeyBlockType, Bytes: encoded}), err
}

// names reports whether a certificate is for the names of the spec.
func (spec *certificateSpec) names(leaf *x509.Certificate) bool {
	return leaf.Subject.CommonName == spec.CommonName && slices.Equal(leaf.DNSNames, spec.DNSNames)
}

// renewalOf returns when a certificate is renewed: by default, with a third of its life left.
func (spec *certificateSpec) renewalOf(leaf *x509.Certificate) time.Time {
	lifetime := leaf.NotAfter.Sub(leaf.NotBefore)
	before, err := time.ParseDuration(spec.RenewBefore)
	if err != nil {
		before = lifetime / 100 * time.Duration(spec.RenewBeforePercentage)
	}
	if before <= 0 || before > lifetime-time.Second {
		before = lifetime / 3
	}
	return leaf.NotAfter.Add(-before).Truncate(time.Second)
}
