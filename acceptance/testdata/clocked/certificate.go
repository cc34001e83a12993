package main

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"time"

	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
)

// keepCertificate renews a certificate when a third of its life is left, going by its own dates.
func (r renewer) keepCertificate(ctx context.Context, object *corev1.ConfigMap, validFor time.Duration) (ctrl.Result, error) {
	if held, err := x509.ParseCertificate(object.BinaryData["certificate"]); err == nil && untilRenewal(held) > 0 {
		return ctrl.Result{RequeueAfter: untilRenewal(held)}, nil
	}
	issued, err := issue(validFor)
	if err != nil {
		return ctrl.Result{}, err
	}
	object.BinaryData = map[string][]byte{"certificate": issued.Raw}
	object.Data["notBefore"], object.Data["notAfter"] = issued.NotBefore.Format(time.DateOnly), issued.NotAfter.Format(time.DateOnly)
	return ctrl.Result{RequeueAfter: untilRenewal(issued)}, r.Update(ctx, object)
}

func untilRenewal(certificate *x509.Certificate) time.Duration {
	return time.Until(certificate.NotAfter) - certificate.NotAfter.Sub(certificate.NotBefore)/3
}

func issue(validFor time.Duration) (*x509.Certificate, error) {
	public, private, err := ed25519.GenerateKey(rand.Reader)
	if err != nil {
		return nil, err
	}
	template := &x509.Certificate{NotBefore: time.Now(), NotAfter: time.Now().Add(validFor)}
	der, err := x509.CreateCertificate(rand.Reader, template, template, public, private)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}
