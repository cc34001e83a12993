package faulty

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
)

// The controllers in this file end in the right state, and destroy something on the way.

func (r *reconciler) ensureDatabase(ctx context.Context, widget *v1alpha1.Widget, shape func(*appsv1.StatefulSetSpec)) error {
	database := &appsv1.StatefulSet{ObjectMeta: named(widget, "")}
	return r.ensure(ctx, widget, database, func() {
		if database.UID == "" {
			labels := map[string]string{"widget": widget.Name}
			database.Spec.Selector, database.Spec.Template.Labels = metav1.SetAsLabelSelector(labels), labels
			database.Spec.Template.Spec.Containers = []corev1.Container{{Name: "database", Image: "postgres"}}
		}
		shape(&database.Spec)
	})
}

// replaceDatabase deletes a StatefulSet whose immutable service name is out of date. With no precondition, a
// cache that still shows the old one gets the new one deleted.
func (r *reconciler) replaceDatabase(ctx context.Context, widget *v1alpha1.Widget) error {
	database, service := &appsv1.StatefulSet{ObjectMeta: named(widget, "")}, widget.Spec.Settings["service"]
	switch found, err := r.find(ctx, database); {
	case err != nil:
		return err
	case !found || !metav1.IsControlledBy(database, widget) || database.Spec.ServiceName == service:
		return r.ensureDatabase(ctx, widget, func(spec *appsv1.StatefulSetSpec) { spec.ServiceName = service })
	case !r.faulty:
		return r.remove(ctx, database)
	}
	return client.IgnoreNotFound(r.Delete(ctx, database))
}

// restartOnNewSettings puts a checksum of the settings in the pod template. The faulty one takes it from its
// cache of the ConfigMap, even when it could not bring that up to date.
func (r *reconciler) restartOnNewSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	failure, settings := r.ensureSettings(ctx, widget), widget.Spec.Settings
	if r.faulty {
		cached := configMap(widget, "")
		if _, err := r.find(ctx, cached); err != nil {
			return err
		}
		settings = cached.Data
	}
	return errors.Join(failure, r.ensureDatabase(ctx, widget, func(spec *appsv1.StatefulSetSpec) {
		spec.Template.Annotations = map[string]string{"checksum": fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, settings)))}
	}))
}

// runImageOfSource runs the container that its source describes. The faulty one goes on with an empty
// source when the read fails.
func (r *reconciler) runImageOfSource(ctx context.Context, widget *v1alpha1.Widget) error {
	var source corev1.ConfigMap
	if err := r.live.Get(ctx, client.ObjectKey{Namespace: widget.Namespace, Name: widget.Spec.Source}, &source); err != nil && !r.faulty {
		return err
	}
	return r.ensureDatabase(ctx, widget, func(spec *appsv1.StatefulSetSpec) {
		container := &spec.Template.Spec.Containers[0]
		container.Name, container.Image = source.Data["name"], source.Data["image"]
		spec.Replicas = new(ptr.Deref(widget.Spec.Size, 1))
	})
}
