package faulty

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// The controllers in this file are right on a fresh install, and wrong about what their previous release made.

func upgradeRows() []row {
	type r = *reconciler
	serving := func(reconcile func(r, context.Context, *v1alpha1.Widget) error) design {
		return design{reconcile: reconcile, owns: []client.Object{&appsv1.Deployment{}}}
	}
	first := serving(r.serveAsFirstRelease)
	return []row{
		{name: "changed-selector", description: "An upgrade that changes an immutable selector", check: scenario.CheckRecovers,
			scenarioFile: "served", design: serving(r.selectByComponent), previous: &first},
		{name: "renamed-child", description: "An upgrade that renames a child and strands the old one", check: scenario.CheckRecovers,
			scenarioFile: "served", design: serving(r.serveUnderNewName), previous: &first},
		{name: "needless-roll", description: "An upgrade that rolls pods for nothing", check: scenario.CheckPreserves, warns: true,
			scenarioFile: "served", design: serving(r.stampRelease), previous: &first},
		{name: "renamed-finalizer", description: "An upgrade that renames a finalizer and strands the old one", check: scenario.CheckCleanup,
			scenarioFile: "settings", design: design{reconcile: r.ensureSettings, finalize: r.clearOldFinalizer, owns: configMaps},
			previous: &design{reconcile: r.ensureSettings, finalize: r.clearOldFinalizer, finalizerName: oldFinalizer, owns: configMaps}},
		{name: "moved-record", description: "An upgrade that looks in a new place for the record of an external call", check: scenario.CheckEffects,
			scenarioFile: "account", design: design{reconcile: r.moveAccountRecord}, previous: &design{reconcile: r.openAccountAsFirstRelease}},
	}
}

// serve keeps a Deployment. shape changes what a later release does differently.
func (r *reconciler) serve(ctx context.Context, widget *v1alpha1.Widget, suffix string, shape func(*appsv1.Deployment)) error {
	deployment := &appsv1.Deployment{ObjectMeta: named(widget, suffix)}
	return r.ensure(ctx, widget, deployment, func() {
		if deployment.UID == "" {
			selectPods(deployment, map[string]string{"widget": string(widget.UID)})
			deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: "nginx"}}
		}
		if deployment.Spec.Replicas = widget.Spec.Size; widget.Spec.Size == nil {
			deployment.Spec.Replicas = new(int32(1))
		}
		shape(deployment)
	})
}

func selectPods(deployment *appsv1.Deployment, labels map[string]string) {
	deployment.Spec.Selector, deployment.Spec.Template.Labels = metav1.SetAsLabelSelector(labels), labels
}

// serveAsFirstRelease adds a label that no later release knows of, and that does no harm.
func (r *reconciler) serveAsFirstRelease(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.serve(ctx, widget, "", func(deployment *appsv1.Deployment) {
		metav1.SetMetaDataLabel(&deployment.ObjectMeta, "faulty.example.com/tier", "web")
	})
}

func (r *reconciler) selectByComponent(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.serve(ctx, widget, "", func(deployment *appsv1.Deployment) {
		if r.faulty || deployment.UID == "" {
			selectPods(deployment, map[string]string{"widget": string(widget.UID), "component": "web"})
		}
	})
}

func (r *reconciler) serveUnderNewName(ctx context.Context, widget *v1alpha1.Widget) error {
	if err := r.serve(ctx, widget, "-web", func(*appsv1.Deployment) {}); err != nil || r.faulty {
		return err
	}
	old := &appsv1.Deployment{ObjectMeta: named(widget, "")}
	if found, err := r.find(ctx, old); !found || !metav1.IsControlledBy(old, widget) {
		return err
	}
	return r.remove(ctx, old)
}

// stampRelease notes which release keeps the Deployment.
func (r *reconciler) stampRelease(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.serve(ctx, widget, "", func(deployment *appsv1.Deployment) {
		stamped := &deployment.ObjectMeta
		if r.faulty {
			stamped = &deployment.Spec.Template.ObjectMeta
		}
		metav1.SetMetaDataAnnotation(stamped, "faulty.example.com/release", "2")
	})
}

const oldFinalizer = "faulty.example.com/cleanup"

func (r *reconciler) clearOldFinalizer(ctx context.Context, widget *v1alpha1.Widget) error {
	if r.faulty || !controllerutil.RemoveFinalizer(widget, oldFinalizer) {
		return nil
	}
	return client.IgnoreNotFound(r.Update(ctx, widget))
}

// openAccountAsFirstRelease has the mistakes that the next release mends, which must not count against that one.
func (r *reconciler) openAccountAsFirstRelease(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.openAccount(ctx, widget, false, false)
}

func (r *reconciler) moveAccountRecord(ctx context.Context, widget *v1alpha1.Widget) error {
	if !r.faulty && widget.Status.Account != "" && widget.Annotations[accountAnnotation] == "" {
		metav1.SetMetaDataAnnotation(&widget.ObjectMeta, accountAnnotation, widget.Status.Account)
		return r.Update(ctx, widget)
	}
	return r.keepAccount(ctx, widget)
}
