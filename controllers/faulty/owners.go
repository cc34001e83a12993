package faulty

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
)

// The controllers in this file get ownership wrong.

const monitorSuffix = "-monitor"

func (r *reconciler) addMonitor(ctx context.Context, widget *v1alpha1.Widget) error {
	if err := r.ensureSettings(ctx, widget); err != nil {
		return err
	}
	if !r.faulty || !widget.Spec.Monitored {
		return r.keepMonitor(ctx, widget)
	}
	monitor := configMap(widget, monitorSuffix)
	if found, err := r.find(ctx, monitor); found || err != nil {
		return err
	}
	return r.Create(ctx, monitor)
}

func (r *reconciler) dropUnwantedMonitor(ctx context.Context, widget *v1alpha1.Widget) error {
	if err := r.ensureSettings(ctx, widget); err != nil {
		return err
	}
	if r.faulty && !widget.Spec.Monitored {
		return client.IgnoreNotFound(r.Delete(ctx, configMap(widget, monitorSuffix)))
	}
	return r.keepMonitor(ctx, widget)
}

// keepMonitor is the correct way to keep a child that is optional.
func (r *reconciler) keepMonitor(ctx context.Context, widget *v1alpha1.Widget) error {
	monitor := configMap(widget, monitorSuffix)
	if widget.Spec.Monitored {
		return r.ensure(ctx, widget, monitor, func() {})
	}
	if found, err := r.find(ctx, monitor); !found || !metav1.IsControlledBy(monitor, widget) {
		return err
	}
	return r.remove(ctx, monitor)
}

func (r *reconciler) claimSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	if !r.faulty {
		return r.ensureSettings(ctx, widget)
	}
	settings := configMap(widget, "")
	_, err := controllerutil.CreateOrUpdate(ctx, r, settings, func() error {
		settings.Data, settings.OwnerReferences = widget.Spec.Settings, ownerOf(widget)
		return nil
	})
	return err
}

// whileTerminating is a finalizer that has nothing to do. The faulty one goes on reconciling.
func (r *reconciler) whileTerminating(ctx context.Context, widget *v1alpha1.Widget) error {
	if r.faulty && controllerutil.ContainsFinalizer(widget, metav1.FinalizerDeleteDependents) {
		return r.ensureSettings(ctx, widget)
	}
	return nil
}

// externalChild makes the empty form of a child that lies outside its Widget's namespace.
type externalChild func(*reconciler, *v1alpha1.Widget) client.Object

func inOwnNamespace(r *reconciler, widget *v1alpha1.Widget) client.Object {
	return &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: r.env.Namespace, Name: widget.Namespace + "." + widget.Name}}
}

func clusterWide(_ *reconciler, widget *v1alpha1.Widget) client.Object {
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: widget.Namespace + "." + widget.Name}}
}

// ownerLabel marks a child where an owner reference cannot. Nothing but the finalizer removes such a
// child, so the controller reads its Widget live, to avoid making one for a deleted Widget.
const ownerLabel = "faulty.example.com/widget"

func (child externalChild) design() design {
	return design{reconcile: child.create, finalize: child.delete, readsLive: true}
}

func (child externalChild) create(r *reconciler, ctx context.Context, widget *v1alpha1.Widget) error { //nolint:revive // the shape of a method expression
	object := child(r, widget)
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(object), object); !apierrors.IsNotFound(err) {
		return err
	}
	if r.faulty {
		object.SetOwnerReferences(ownerOf(widget))
	} else {
		object.SetLabels(map[string]string{ownerLabel: widget.Name})
	}
	return r.Create(ctx, object)
}

func (child externalChild) delete(r *reconciler, ctx context.Context, widget *v1alpha1.Widget) error { //nolint:revive // the shape of a method expression
	object := child(r, widget)
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(object), object); err != nil || object.GetLabels()[ownerLabel] != widget.Name {
		return client.IgnoreNotFound(err)
	}
	return r.remove(ctx, object)
}
