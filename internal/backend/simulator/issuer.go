package simulator

import (
	"cmp"
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
)

var (
	issuerController        = controller{kind: issuerKind, reconcile: (*Simulator).reconcileIssuer, watches: watches{secretKind: enqueueAll(issuerKind)}}
	clusterIssuerController = controller{kind: clusterIssuerKind, reconcile: (*Simulator).reconcileIssuer, watches: watches{secretKind: enqueueAll(clusterIssuerKind)}}
)

// issuerObject holds the fields of an Issuer or a ClusterIssuer that are simulated.
type issuerObject struct {
	Spec struct {
		SelfSigned map[string]any `json:"selfSigned"`
		CA         *struct {
			SecretName string `json:"secretName"`
		} `json:"ca"`
	} `json:"spec"`
}

func (s *Simulator) reconcileIssuer(ctx context.Context, subject *entry) error {
	if !s.options.CertManager || subject.statusOverridden {
		return nil
	}
	if typed[issuerObject](subject).Spec.CA == nil {
		return s.reportReady(ctx, subject, true, "IsReady", "The issuer is ready", nil)
	}
	if _, err := s.authorityOf(subject); err != nil {
		return s.reportReady(ctx, subject, false, "ErrGetKeyPair", err.Error(), nil)
	}
	return s.reportReady(ctx, subject, true, "KeyPairVerified", "Signing CA verified", nil)
}

// authorityOf returns the key pair of a CA issuer.
func (s *Simulator) authorityOf(issuer *entry) (*keyPair, error) {
	key := keyOf(secretKind, cmp.Or(issuer.key.Namespace, certManagerNamespace), typed[issuerObject](issuer).Spec.CA.SecretName)
	secret := s.cache.objects[key]
	if secret == nil {
		return nil, fmt.Errorf("the Secret %q does not exist", key.Name)
	}
	pair, err := parseKeyPair(typed[corev1.Secret](secret).Data)
	if err != nil {
		return nil, fmt.Errorf("the Secret %q: %w", key.Name, err)
	}
	return pair, nil
}

// signerFor returns the key pair that signs a certificate, or nil if it signs itself. One authority
// stands in for all those outside the cluster, such as ACME servers.
func (s *Simulator) signerFor(namespace string, spec *certificateSpec) (signer *keyPair, err error) {
	if reference := spec.IssuerRef; cmp.Or(reference.Group, certManagerGroup) == certManagerGroup {
		key := keyOf(issuerKind, namespace, reference.Name)
		if reference.Kind == clusterIssuerKind.Kind {
			key = keyOf(clusterIssuerKind, "", reference.Name)
		}
		switch issuer := s.cache.objects[key]; {
		case issuer == nil:
			return nil, fmt.Errorf("the %s %q does not exist", key.Kind, key.Name)
		case typed[issuerObject](issuer).Spec.SelfSigned != nil:
			return nil, nil
		case typed[issuerObject](issuer).Spec.CA != nil:
			return s.authorityOf(issuer)
		}
	}
	if s.outsideAuthority == nil {
		authority := &certificateSpec{CommonName: "Rehearse", IsCA: true, Duration: "876000h"}
		authority.PrivateKey.Algorithm = "ECDSA"
		s.outsideAuthority, err = issue(authority, nil)
	}
	return s.outsideAuthority, err
}
