package builtin

import (
	certificatesv1 "k8s.io/api/certificates/v1"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
)

func signingRequestRules() strategy.Rules[*certificatesv1.CertificateSigningRequest] {
	type request = certificatesv1.CertificateSigningRequest
	return strategy.Rules[*request]{Parts: []strategy.Part[*request]{{
		Name: "approval", Unowned: strategy.Paths("spec"),
		Prepare: func(approved, old *request) {
			approved.Spec, approved.Status.Certificate = old.Spec, old.Status.Certificate
		},
	}}}
}
