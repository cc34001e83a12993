package faulty

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
)

// The controllers in this file pass their scenarios, and keep working for nothing.

// chooseRequeue has the wrong unit in the faulty controller.
func (r *reconciler) chooseRequeue(context.Context, *builder.Builder) error {
	if r.every = 30 * time.Second; r.faulty {
		r.every = 30 * time.Millisecond
	}
	return nil
}

// pollServer also reads past the cache, so that each requeue is a request.
func (r *reconciler) pollServer(ctx context.Context, controller *builder.Builder) error {
	r.readsLive = true
	return r.chooseRequeue(ctx, controller)
}

// addAccount makes a second child. The faulty one's label has a slash, so the server refuses it.
func (r *reconciler) addAccount(ctx context.Context, widget *v1alpha1.Widget) error {
	if err := r.ensureSettings(ctx, widget); err != nil {
		return err
	}
	owner := digest(widget.Name)
	if r.faulty {
		owner = client.ObjectKeyFromObject(widget).String()
	}
	account := &corev1.ServiceAccount{ObjectMeta: named(widget, "")}
	return r.ensure(ctx, widget, account, func() {
		metav1.SetMetaDataLabel(&account.ObjectMeta, "widget", owner)
	})
}
