package faulty

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"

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

// replaceSettings keeps an immutable ConfigMap, which only a delete can change.
func (r *reconciler) replaceSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	settings := configMap(widget, "")
	found, err := r.find(ctx, settings)
	if err != nil {
		return err
	}
	if found && metav1.IsControlledBy(settings, widget) && !maps.Equal(settings.Data, widget.Spec.Settings) {
		return r.remove(ctx, settings)
	}
	return r.ensure(ctx, widget, settings, func() { settings.Data, settings.Immutable = widget.Spec.Settings, new(true) })
}

// keepWorker keeps one pod with a generated name. It deletes those that have failed, and all but the oldest.
func (r *reconciler) keepWorker(ctx context.Context, widget *v1alpha1.Widget) error {
	var pods corev1.PodList
	if err := r.live.List(ctx, &pods, client.InNamespace(widget.Namespace)); err != nil {
		return err
	}
	slices.SortStableFunc(pods.Items, func(a, b corev1.Pod) int { return a.CreationTimestamp.Compare(b.CreationTimestamp.Time) })
	running := false
	for _, pod := range pods.Items {
		switch {
		case !metav1.IsControlledBy(&pod, widget) || pod.DeletionTimestamp != nil:
		case pod.Status.Phase != corev1.PodFailed && !running:
			running = true
		default:
			if err := r.remove(ctx, &pod); err != nil {
				return err
			}
		}
	}
	if running {
		return nil
	}
	return r.Create(ctx, &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, GenerateName: widget.Name + "-", OwnerReferences: ownerOf(widget)},
		Spec:       corev1.PodSpec{RestartPolicy: corev1.RestartPolicyNever, Containers: []corev1.Container{{Name: "worker", Image: "worker"}}},
	})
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
