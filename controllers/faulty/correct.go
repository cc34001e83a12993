package faulty

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	corev1apply "k8s.io/client-go/applyconfigurations/core/v1"
	metav1apply "k8s.io/client-go/applyconfigurations/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
)

// The controllers in this file are correct, in ways that could be mistaken for faults.

// generatePassword makes a state that differs in every run: a password, its hash, a UID, a resource
// version and a time.
func (r *reconciler) generatePassword(ctx context.Context, widget *v1alpha1.Widget) error {
	secret := &corev1.Secret{ObjectMeta: named(widget, "")}
	err := r.ensure(ctx, widget, secret, func() {
		if len(secret.Data["password"]) == 0 {
			secret.Data = map[string][]byte{"password": []byte(rand.Text())}
		}
	})
	if err != nil {
		return err
	}
	settings := configMap(widget, "")
	err = r.ensure(ctx, widget, settings, func() {
		settings.Data = map[string]string{
			"checksum":      fmt.Sprintf("%x", sha256.Sum256(secret.Data["password"])),
			"instance":      "widget-" + string(widget.UID),
			"secretVersion": secret.ResourceVersion,
		}
	})
	if err != nil {
		return err
	}
	return r.stampTime(ctx, widget)
}

// applySettings uses server-side apply on every reconcile, and leaves the comparing to the server.
func (r *reconciler) applySettings(ctx context.Context, widget *v1alpha1.Widget) error {
	present := configMap(widget, "")
	found, err := r.find(ctx, present)
	if err != nil {
		return err
	}
	if found && !metav1.IsControlledBy(present, widget) {
		return errTaken
	}
	owner := metav1apply.OwnerReference().WithAPIVersion(v1alpha1.GroupVersion.String()).WithKind("Widget").
		WithName(widget.Name).WithUID(widget.UID).WithController(true).WithBlockOwnerDeletion(true)
	settings := corev1apply.ConfigMap(widget.Name, widget.Namespace).WithOwnerReferences(owner).WithData(widget.Spec.Settings)
	return r.Apply(ctx, settings, client.FieldOwner("widgets"), client.ForceOwnership)
}
