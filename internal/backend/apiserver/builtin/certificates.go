package builtin

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	certificatesv1 "k8s.io/api/certificates/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

type signingRequest = certificatesv1.CertificateSigningRequest

func signingRequestRules() strategy.Rules[*signingRequest] {
	return strategy.Rules[*signingRequest]{
		ValidName: pathSegmentName, Unowned: strategy.Paths("spec", "status"), Validate: judge((*problems).signingRequest),
		Prepare: func(request, old *signingRequest) {
			if old != nil {
				request.Spec = old.Spec
			}
		},
		Fields: func(request *signingRequest) fields.Set {
			return fields.Set{"spec.signerName": request.Spec.SignerName}
		},
		Parts: []strategy.Part[*signingRequest]{{
			Name: "approval", Unowned: strategy.Paths("spec"), Validate: judge((*problems).verdicts),
			Prepare: func(request, old *signingRequest) {
				request.Spec, request.Status.Certificate = old.Spec, old.Status.Certificate
				timeVerdicts(request, old)
			},
		}, {
			Name: "status", Prepare: timeVerdicts,
			Validate: judge(func(p *problems, request, old *signingRequest) {
				p.verdicts(request, old)
				for _, verdict := range [...]certificatesv1.RequestConditionType{certificatesv1.CertificateApproved, certificatesv1.CertificateDenied} {
					if hasVerdict(request, verdict) && !hasVerdict(old, verdict) {
						p.forbidden(statusPath.Child("conditions"), fmt.Sprintf("updates may not add a condition of type %q", verdict))
					}
				}
				if was := old.Status.Certificate; len(was) > 0 && !bytes.Equal(request.Status.Certificate, was) {
					p.forbidden(statusPath.Child("certificate"), "updates may not modify existing certificate content")
				}
			}),
		}},
	}
}

func (p *problems) signingRequest(request, _ *signingRequest) {
	spec := &request.Spec
	if err := checkRequest(spec.Request); err != nil {
		p.invalid(specPath.Child("request"), spec.Request, err.Error())
	}
	if len(spec.Usages) == 0 {
		p.required(specPath.Child("usages"), "")
	}
	if at := specPath.Child("signerName"); p.present(at, spec.SignerName) && strings.Count(spec.SignerName, "/") != 1 {
		p.invalid(at, spec.SignerName, "must be a fully qualified domain and path of the form 'example.com/signer-name'")
	}
	if seconds := spec.ExpirationSeconds; seconds != nil && *seconds < 600 {
		p.invalid(specPath.Child("expirationSeconds"), *seconds, "may not specify a duration less than 600 seconds (10 minutes)")
	}
}

func checkRequest(encoded []byte) error {
	block, _ := pem.Decode(encoded)
	if block == nil || block.Type != "CERTIFICATE REQUEST" {
		return errors.New("PEM block type must be CERTIFICATE REQUEST")
	}
	request, err := x509.ParseCertificateRequest(block.Bytes)
	if err != nil {
		return err
	}
	return request.CheckSignature()
}

func hasVerdict(request *signingRequest, verdict certificatesv1.RequestConditionType) bool {
	return slices.ContainsFunc(request.Status.Conditions, func(condition certificatesv1.CertificateSigningRequestCondition) bool {
		return condition.Type == verdict
	})
}

func timeVerdicts(request, old *signingRequest) {
	now := metav1.Now().Rfc3339Copy()
	for i := range request.Status.Conditions {
		condition := &request.Status.Conditions[i]
		for _, was := range old.Status.Conditions {
			if was.Type == condition.Type && was.Status == condition.Status {
				orValue(&condition.LastTransitionTime, was.LastTransitionTime)
			}
		}
		orValue(&condition.LastTransitionTime, now)
		orValue(&condition.LastUpdateTime, now)
	}
}

// verdicts checks that a request is approved, denied or failed for good.
func (p *problems) verdicts(request, old *signingRequest) {
	at := statusPath.Child("conditions")
	final := []certificatesv1.RequestConditionType{certificatesv1.CertificateApproved, certificatesv1.CertificateDenied, certificatesv1.CertificateFailed}
	for i, condition := range request.Status.Conditions {
		if slices.Contains(final, condition.Type) {
			requiredOneOf(p, at.Index(i).Child("status"), condition.Status, corev1.ConditionTrue)
		}
	}
	if hasVerdict(request, certificatesv1.CertificateApproved) && hasVerdict(request, certificatesv1.CertificateDenied) {
		p.invalid(at, certificatesv1.CertificateDenied, "Approved and Denied conditions are mutually exclusive")
	}
	for _, verdict := range final {
		if hasVerdict(old, verdict) && !hasVerdict(request, verdict) {
			p.forbidden(at, fmt.Sprintf("updates may not remove a condition of type %q", verdict))
		}
	}
}
