package simulator

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
)

const (
	certManagerGroup = "cert-manager.io"
	// certManagerNamespace holds the Secrets of ClusterIssuers.
	certManagerNamespace = "cert-manager"
	certificateNameKey   = certManagerGroup + "/certificate-name"
	authorityKey         = "ca.crt"
)

var (
	secretKind            = schema.GroupKind{Kind: "Secret"}
	issuerKind            = schema.GroupKind{Group: certManagerGroup, Kind: "Issuer"}
	clusterIssuerKind     = schema.GroupKind{Group: certManagerGroup, Kind: "ClusterIssuer"}
	certificateKind       = schema.GroupKind{Group: certManagerGroup, Kind: "Certificate"}
	certificateController = controller{
		kind: certificateKind, reconcile: (*Simulator).reconcileCertificate,
		watches: watches{secretKind: enqueueAll(certificateKind), issuerKind: enqueueAll(certificateKind), clusterIssuerKind: enqueueAll(certificateKind)},
	}
)

// certificateObject holds the fields of a Certificate that are simulated.
type certificateObject struct {
	Spec   certificateSpec `json:"spec"`
	Status struct {
		Revision int64 `json:"revision"`
	} `json:"status"`
}

type certificateSpec struct {
	SecretName     string `json:"secretName"`
	SecretTemplate struct {
		Labels      map[string]string `json:"labels"`
		Annotations map[string]string `json:"annotations"`
	} `json:"secretTemplate"`
	IssuerRef struct {
		Name  string `json:"name"`
		Kind  string `json:"kind"`
		Group string `json:"group"`
	} `json:"issuerRef"`
	CommonName string `json:"commonName"`
	Subject    struct {
		Organizations       []string `json:"organizations"`
		OrganizationalUnits []string `json:"organizationalUnits"`
	} `json:"subject"`
	DNSNames       []string `json:"dnsNames"`
	IPAddresses    []string `json:"ipAddresses"`
	URIs           []string `json:"uris"`
	EmailAddresses []string `json:"emailAddresses"`
	IsCA           bool     `json:"isCA"`
	Usages         []string `json:"usages"`
	PrivateKey     struct {
		Algorithm string `json:"algorithm"`
		Encoding  string `json:"encoding"`
		Size      int    `json:"size"`
	} `json:"privateKey"`
	// The durations are text, so that one that does not parse spoils no other field.
	Duration              string `json:"duration"`
	RenewBefore           string `json:"renewBefore"`
	RenewBeforePercentage int64  `json:"renewBeforePercentage"`
}

// reconcileCertificate keeps a key pair in the Certificate's Secret, and renews it.
func (s *Simulator) reconcileCertificate(ctx context.Context, subject *entry) error {
	if !s.options.CertManager || subject.statusOverridden {
		return nil
	}
	certificate := typed[certificateObject](subject)
	spec := &certificate.Spec
	key := keyOf(secretKind, subject.key.Namespace, spec.SecretName)
	stored := &corev1.Secret{}
	if found := s.cache.objects[key]; found != nil {
		stored = typed[corev1.Secret](found)
	}
	if other := s.cache.objects[keyOf(certificateKind, key.Namespace, stored.Annotations[certificateNameKey])]; other != nil && other != subject &&
		typed[certificateObject](other).Spec.SecretName == spec.SecretName {
		return s.reportReady(ctx, subject, false, "IncorrectCertificate", fmt.Sprintf("Secret was issued for %q", other.key.Name), nil)
	}
	pair, err := parseKeyPair(stored.Data)
	if err != nil || stored.Annotations[certificateNameKey] != subject.key.Name || s.outdated(subject, pair) {
		issuer, err := s.signerFor(key.Namespace, spec)
		if err == nil {
			pair, err = issue(spec, issuer)
		}
		if err != nil {
			return s.reportReady(ctx, subject, false, "DoesNotExist", "The certificate cannot be issued: "+err.Error(), nil)
		}
		if err := s.storeKeyPair(ctx, subject, key, pair); err != nil {
			return err
		}
		s.issued[subject.uid] = issuance{spec: hashOf(spec), revision: max(certificate.Status.Revision, s.issued[subject.uid].revision) + 1}
	} else if _, known := s.issued[subject.uid]; !known {
		s.issued[subject.uid] = issuance{spec: hashOf(spec), revision: max(certificate.Status.Revision, 1)}
	}
	stamp := func(t time.Time) string { return t.UTC().Format(time.RFC3339) }
	return s.reportReady(ctx, subject, true, "Ready", "Certificate is up to date and has not expired", fields{
		"notBefore": stamp(pair.leaf.NotBefore), "notAfter": stamp(pair.leaf.NotAfter), "renewalTime": stamp(spec.renewalOf(pair.leaf)),
		"revision": s.issued[subject.uid].revision,
	})
}

// issuance is the last issue of a Certificate.
type issuance struct {
	// spec is the hash of the spec that it was for.
	spec     string
	revision int64
}

func (s *Simulator) outdated(subject *entry, pair *keyPair) bool {
	spec := &typed[certificateObject](subject).Spec
	last, known := s.issued[subject.uid]
	return known && last.spec != hashOf(spec) || !spec.names(pair.leaf) ||
		s.options.mayRepeat(int(last.revision)) && s.reached(spec.renewalOf(pair.leaf))
}

func (s *Simulator) storeKeyPair(ctx context.Context, subject *entry, key kube.Key, pair *keyPair) error {
	spec, stored := &typed[certificateObject](subject).Spec, s.cache.objects[key]
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: key.Namespace, Name: key.Name}, Type: corev1.SecretTypeTLS}
	if stored != nil {
		secret = typed[corev1.Secret](stored).DeepCopy()
	}
	secret.Labels = labels.Merge(secret.Labels, spec.SecretTemplate.Labels)
	secret.Annotations = labels.Merge(labels.Merge(secret.Annotations, spec.SecretTemplate.Annotations), labels.Set{
		certificateNameKey: subject.key.Name, certManagerGroup + "/issuer-name": spec.IssuerRef.Name,
		certManagerGroup + "/issuer-kind": spec.IssuerRef.Kind, certManagerGroup + "/issuer-group": spec.IssuerRef.Group,
	})
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	maps.Copy(secret.Data, pair.data)
	if stored == nil {
		return s.create(ctx, secretKind, secret)
	}
	return s.update(ctx, stored, secret, "")
}

// reportReady writes the condition Ready of one of cert-manager's objects, and other fields of its status.
func (s *Simulator) reportReady(ctx context.Context, subject *entry, ready bool, reason, message string, others fields) error {
	stored, _ := subject.object.Object["status"].(fields)
	var known struct {
		Conditions []metav1.Condition `json:"conditions"`
	}
	// Conditions of another shape are replaced.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(stored, &known)
	meta.SetStatusCondition(&known.Conditions, metav1.Condition{
		Type: "Ready", Status: metav1.ConditionStatus(conditionStatus(ready)), Reason: reason, Message: message,
		ObservedGeneration: subject.object.GetGeneration(), LastTransitionTime: now(),
	})
	conditions, err := runtime.DefaultUnstructuredConverter.ToUnstructured(&known)
	if err != nil {
		return err
	}
	status := fields{}
	for _, part := range []fields{stored, conditions, others} {
		maps.Copy(status, part)
	}
	if equality.Semantic.DeepEqual(stored, status) {
		return nil
	}
	edited := &kube.Object{Object: maps.Clone(subject.object.Object)}
	edited.Object["status"] = status
	return s.send(subject.key, func(resource kube.Resource) (*kube.Object, error) {
		return s.client.Update(ctx, resource, edited, "status")
	})
}
