package faulty

import (
	"context"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// The controllers in this file miss an edit of something other than a Widget.

func watchRows() []row {
	type r = *reconciler
	return []row{
		{name: "unwatched-source", description: "A fixture that is read, and watched only for its coming", check: scenario.CheckIdempotent,
			scenarioFile: "copied", design: design{reconcile: r.copySource, setUp: r.watchSource, owns: configMaps}},
		{name: "generation-filter", description: "A filter on generations, for a kind that has none", check: scenario.CheckIdempotent,
			scenarioFile: "created", design: design{reconcile: r.ensureSettings, setUp: r.filterChildren}},
		{name: "trusted-checksum", description: "A checksum that is trusted in place of the content", check: scenario.CheckRepairs, warns: true,
			scenarioFile: "created", design: design{reconcile: r.compareChecksum, owns: configMaps}},
	}
}

func (r *reconciler) copySource(ctx context.Context, widget *v1alpha1.Widget) error {
	source := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Spec.Source}}
	if _, err := r.find(ctx, source); err != nil {
		return err
	}
	settings := configMap(widget, "")
	return r.ensure(ctx, widget, settings, func() { settings.Data = source.Data })
}

func (r *reconciler) watchSource(_ context.Context, controller *builder.Builder) error {
	readers := func(ctx context.Context, source client.Object) (requests []reconcile.Request) {
		var widgets v1alpha1.WidgetList
		if err := r.List(ctx, &widgets, client.InNamespace(source.GetNamespace())); err != nil {
			r.env.Logger.Error(err, "could not list the Widgets")
		}
		for _, widget := range widgets.Items {
			if widget.Spec.Source == source.GetName() {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&widget)})
			}
		}
		return requests
	}
	controller.Watches(&corev1.ConfigMap{}, handler.EnqueueRequestsFromMapFunc(readers), r.faultyFilter())
	return nil
}

func (r *reconciler) filterChildren(_ context.Context, controller *builder.Builder) error {
	controller.Owns(&corev1.ConfigMap{}, r.faultyFilter())
	return nil
}

// faultyFilter drops every update of a ConfigMap, whose generation never moves.
func (r *reconciler) faultyFilter() builder.Predicates {
	if r.faulty {
		return builder.WithPredicates(predicate.GenerationChangedPredicate{})
	}
	return builder.WithPredicates()
}

func (r *reconciler) compareChecksum(ctx context.Context, widget *v1alpha1.Widget) error {
	const annotation = "faulty.example.com/checksum"
	settings, checksum := configMap(widget, ""), digest(fmt.Sprint(widget.Spec.Settings))
	return r.ensure(ctx, widget, settings, func() {
		if settings.Annotations[annotation] != checksum || !r.faulty {
			metav1.SetMetaDataAnnotation(&settings.ObjectMeta, annotation, checksum)
			settings.Data = widget.Spec.Settings
		}
	})
}
