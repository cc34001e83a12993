package faulty

import (
	"cmp"
	"context"
	"maps"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// The controllers in this file serve a new Widget well, and go wrong when it is edited.

func editRows() []row {
	type r = *reconciler
	return []row{
		{name: "create-only", description: "A child that is made once and never updated", check: scenario.CheckConverges,
			scenarioFile: "created", design: design{reconcile: r.createSettings, owns: configMaps}},
		{name: "removed-key", description: "A map that is merged, so that no key ever goes", check: scenario.CheckConverges,
			scenarioFile: "created", design: design{reconcile: r.mergeSettings, owns: configMaps}},
		{name: "disabled-feature", description: "A child that stays when its feature is turned off", check: scenario.CheckConverges,
			scenarioFile: "created", design: design{reconcile: r.followMonitored, owns: configMaps}},
		{name: "unset-field", description: "An optional field whose last value stays", check: scenario.CheckConverges,
			scenarioFile: "running", design: design{reconcile: r.pinToTier, owns: deployments}},
		{name: "stuck-rollout", description: "Waiting for a rollout that the next edit is meant to mend", check: scenario.CheckConverges,
			scenarioFile: "running", design: design{reconcile: r.rollOutInTurn, owns: deployments}},
		{name: "unknown-choice", description: "A value of an enum that the code forgot", check: scenario.CheckAlive,
			scenarioFile: "created", design: design{reconcile: r.writeQuota, owns: configMaps}},
		{name: "ready-at-once", description: "Ready as soon as the Deployment exists", check: scenario.CheckTruthful,
			scenarioFile: "running", design: design{reconcile: r.reportCreation, owns: deployments}},
		{name: "old-pods-ready", description: "Ready on the strength of the old pods", check: scenario.CheckTruthful,
			scenarioFile: "running", design: design{reconcile: r.reportReadyPods, owns: deployments}},

		{name: "declines-to-shrink", description: "Refuses a smaller size, and says so in its status",
			scenarioFile: "sized", design: design{reconcile: r.onlyGrow, owns: configMaps}},
		{name: "counts-revisions", description: "Numbers each version of its settings",
			scenarioFile: "created", design: design{reconcile: r.countRevisions, owns: configMaps}},
	}
}

func (r *reconciler) createSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	settings := configMap(widget, "")
	return r.ensure(ctx, widget, settings, func() {
		if settings.UID == "" || !r.faulty {
			settings.Data = widget.Spec.Settings
		}
	})
}

func (r *reconciler) mergeSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	settings := configMap(widget, "")
	return r.ensure(ctx, widget, settings, func() {
		if settings.Data == nil || !r.faulty {
			settings.Data = map[string]string{}
		}
		maps.Copy(settings.Data, widget.Spec.Settings)
	})
}

func (r *reconciler) followMonitored(ctx context.Context, widget *v1alpha1.Widget) error {
	if err := r.ensureSettings(ctx, widget); err != nil || r.faulty && !widget.Spec.Monitored {
		return err
	}
	return r.keepMonitor(ctx, widget)
}

// quota is what a tier allows.
type quota struct{ requests int }

func (r *reconciler) writeQuota(ctx context.Context, widget *v1alpha1.Widget) error {
	quotas := map[string]*quota{"": {10}, "bronze": {10}, "silver": {100}}
	if !r.faulty {
		quotas["gold"] = &quota{1000}
	}
	if err := r.ensureSettings(ctx, widget); err != nil {
		return err
	}
	limits := configMap(widget, "-quota")
	return r.ensure(ctx, widget, limits, func() {
		limits.Data = map[string]string{"requests": strconv.Itoa(quotas[widget.Spec.Tier].requests)}
	})
}

// onlyGrow keeps the largest size that it has been given, as for a volume.
func (r *reconciler) onlyGrow(ctx context.Context, widget *v1alpha1.Widget) error {
	settings, wanted, size := configMap(widget, ""), int(ptr.Deref(widget.Spec.Size, 1)), 0
	err := r.ensure(ctx, widget, settings, func() {
		present, _ := strconv.Atoi(settings.Data["size"])
		size = max(present, wanted)
		settings.Data = map[string]string{"size": strconv.Itoa(size)}
	})
	if err != nil {
		return err
	}
	if size > wanted {
		return r.setReady(ctx, widget, false, "CannotShrink")
	}
	return r.setReady(ctx, widget, true, "Sized")
}

func (r *reconciler) countRevisions(ctx context.Context, widget *v1alpha1.Widget) error {
	const revision = "faulty.example.com/revision"
	settings := configMap(widget, "")
	return r.ensure(ctx, widget, settings, func() {
		if count, _ := strconv.Atoi(settings.Annotations[revision]); settings.UID == "" || !maps.Equal(settings.Data, widget.Spec.Settings) {
			metav1.SetMetaDataAnnotation(&settings.ObjectMeta, revision, strconv.Itoa(count+1))
			settings.Data = widget.Spec.Settings
		}
	})
}

func (r *reconciler) setReady(ctx context.Context, widget *v1alpha1.Widget, isReady bool, reason string) error {
	condition := metav1.Condition{Type: ready, Status: metav1.ConditionFalse, Reason: reason, ObservedGeneration: widget.Generation}
	if isReady {
		condition.Status = metav1.ConditionTrue
	}
	widget.Status.Conditions = cmp.Or(widget.Status.Conditions, new([]metav1.Condition))
	if !meta.SetStatusCondition(widget.Status.Conditions, condition) {
		return nil
	}
	return r.Status().Update(ctx, widget)
}

func (r *reconciler) pinToTier(ctx context.Context, widget *v1alpha1.Widget) error {
	_, err := r.ensureServer(ctx, widget, func(pod *corev1.PodSpec) {
		if widget.Spec.Tier != "" || !r.faulty {
			pod.PriorityClassName = widget.Spec.Tier
		}
	})
	return err
}
