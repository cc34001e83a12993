package faulty

import (
	"context"
	"errors"
	"slices"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// The controllers in this file were only ever tried with one Widget, under a short name.

func neighbourRows() []row {
	type r = *reconciler
	services := append([]client.Object{&corev1.Service{}}, deployments...)
	return []row{
		{name: "fixed-name", description: "A child with the same name for every owner", check: scenario.CheckIsolated,
			scenarioFile: "owned", design: design{reconcile: r.keepFixedSettings, owns: configMaps}},
		{name: "broad-prune", description: "Pruning by a label that every child has", check: scenario.CheckIsolated,
			scenarioFile: "created", design: design{reconcile: r.labelSettings, finalize: r.pruneSettings, owns: configMaps}},
		{name: "broad-selector", description: "A Service that selects every owner's pods", check: scenario.CheckIsolated,
			scenarioFile: "running", design: design{reconcile: r.exposeEveryPod, owns: services}},
		{name: "namespace-blind", description: "A cluster-scoped child that is named without the namespace", check: scenario.CheckIsolated,
			scenarioFile: "granted", design: design{reconcile: r.grantRole, finalize: r.revokeRole, readsLive: true}},
		{name: "cut-name", description: "Long names that are cut short, and so collide", check: scenario.CheckIsolated,
			scenarioFile: "owned", design: design{reconcile: r.keepShortSettings, owns: configMaps}},
		{name: "dotted-name", description: "A Service named after an owner whose name has dots", check: scenario.CheckSettles, warns: true,
			scenarioFile: "running", design: design{reconcile: r.exposeByName, owns: services}},
		{name: "terminating-namespace", description: "A finalizer that must create something", check: scenario.CheckCleanup,
			scenarioFile: "created", design: design{reconcile: r.ensureSettings, finalize: r.finalizeUnderLock, owns: configMaps, readsLive: true}},
	}
}

func (r *reconciler) keepFixedSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.keepSettingsAs(ctx, widget, "settings")
}

func (r *reconciler) keepShortSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	return r.keepSettingsAs(ctx, widget, widget.Name[:min(len(widget.Name), validation.DNS1123LabelMaxLength)])
}

// keepSettingsAs has the faulty controller use a name that two Widgets may share.
func (r *reconciler) keepSettingsAs(ctx context.Context, widget *v1alpha1.Widget, shared string) error {
	settings := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: digest(widget.Name)}}
	if r.faulty {
		settings.Name = shared
	}
	return r.ensure(ctx, widget, settings, func() { settings.Data = widget.Spec.Settings })
}

func (r *reconciler) labelSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	settings := configMap(widget, "")
	return r.ensure(ctx, widget, settings, func() {
		metav1.SetMetaDataLabel(&settings.ObjectMeta, "app", "widget")
		settings.Data = widget.Spec.Settings
	})
}

func (r *reconciler) pruneSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	var all corev1.ConfigMapList
	if err := r.live.List(ctx, &all, client.InNamespace(widget.Namespace), client.MatchingLabels{"app": "widget"}); err != nil || slices.Contains(widget.Finalizers, metav1.FinalizerOrphanDependents) {
		return err
	}
	var errs []error
	for _, settings := range all.Items {
		if owner := metav1.GetControllerOf(&settings); owner != nil && (owner.UID == widget.UID || r.faulty && owner.Name != widget.Name) {
			errs = append(errs, r.remove(ctx, &settings))
		}
	}
	return errors.Join(errs...)
}

func (r *reconciler) exposeEveryPod(ctx context.Context, widget *v1alpha1.Widget) error {
	selector := map[string]string{"widget": digest(widget.Name)}
	if r.faulty {
		selector = map[string]string{"app": "widget"}
	}
	return r.expose(ctx, widget, digest(widget.Name), selector)
}

func (r *reconciler) exposeByName(ctx context.Context, widget *v1alpha1.Widget) error {
	name := digest(widget.Name)
	if r.faulty {
		name = widget.Name
	}
	return r.expose(ctx, widget, name, map[string]string{"widget": digest(widget.Name)})
}

func (r *reconciler) expose(ctx context.Context, widget *v1alpha1.Widget, name string, selector map[string]string) error {
	if _, err := r.ensureServer(ctx, widget, func(*corev1.PodSpec) {}); err != nil {
		return err
	}
	service := &corev1.Service{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: name}}
	return r.ensure(ctx, widget, service, func() {
		if service.Spec.Selector = selector; service.UID == "" {
			service.Spec.Ports = []corev1.ServicePort{{}}
		}
		service.Spec.Ports[0].Port = 80
	})
}

func (r *reconciler) roleOf(widget *v1alpha1.Widget) *rbacv1.ClusterRole {
	name := widget.Namespace + "." + digest(widget.Name)
	if r.faulty {
		name = digest(widget.Name)
	}
	return &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: map[string]string{"app": "widget"}}}
}

func (r *reconciler) grantRole(ctx context.Context, widget *v1alpha1.Widget) error {
	return client.IgnoreAlreadyExists(r.Create(ctx, r.roleOf(widget)))
}

func (r *reconciler) revokeRole(ctx context.Context, widget *v1alpha1.Widget) error {
	var role rbacv1.ClusterRole
	if err := r.live.Get(ctx, client.ObjectKeyFromObject(r.roleOf(widget)), &role); err != nil || role.Labels["app"] != "widget" {
		return client.IgnoreNotFound(err)
	}
	return r.remove(ctx, &role)
}

// finalizeUnderLock holds a lock while it finalizes. Nothing can be created in a namespace that is being deleted.
func (r *reconciler) finalizeUnderLock(ctx context.Context, widget *v1alpha1.Widget) error {
	lock := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: "lock-" + string(widget.UID)}}
	err := client.IgnoreAlreadyExists(r.Create(ctx, lock))
	if err != nil && (r.faulty || !apierrors.HasStatusCause(err, corev1.NamespaceTerminatingCause)) {
		return err
	}
	return client.IgnoreNotFound(r.Delete(ctx, lock))
}
