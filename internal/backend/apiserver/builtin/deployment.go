package builtin

import (
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func deploymentRules() strategy.Rules[*appsv1.Deployment] {
	return strategy.Rules[*appsv1.Deployment]{
		Default: defaultDeployment, Validate: judge((*problems).deployment),
		// Annotations count, because they are copied to the ReplicaSets.
		Changed: func(d, old *appsv1.Deployment) bool {
			return specChanged(d, old) || !maps.Equal(d.Annotations, old.Annotations)
		},
		Warn: templateWarnings(true, templatePath, func(d *appsv1.Deployment) *corev1.PodTemplateSpec { return &d.Spec.Template }),
		Scale: scale(func(d *appsv1.Deployment) (**int32, int32, *metav1.LabelSelector) {
			return &d.Spec.Replicas, d.Status.Replicas, d.Spec.Selector
		}),
		Parts: []strategy.Part[*appsv1.Deployment]{{
			Name: "status", Unowned: fieldpath.NewSet(fieldpath.MakePathOrDie("spec"), fieldpath.MakePathOrDie("metadata", "labels")),
			Prepare: func(d, old *appsv1.Deployment) { d.Labels = old.Labels },
			Validate: judge(func(p *problems, d, old *appsv1.Deployment) {
				status := &d.Status
				p.observedGeneration(status.ObservedGeneration)
				p.collisions(status.CollisionCount, old.Status.CollisionCount)
				nonNegative(p, statusPath.Child("unavailableReplicas"), &status.UnavailableReplicas)
				p.replicaCounts(status.Replicas, counts{
					"updatedReplicas": &status.UpdatedReplicas, "readyReplicas": &status.ReadyReplicas, "availableReplicas": &status.AvailableReplicas,
				}, "readyReplicas")
			}),
		}},
		Columns: columns("Ready", "Up-to-date", "Available", "Age", "+Containers", "+Images", "+Selector"),
		Cells: func(d *appsv1.Deployment) []any {
			return append(withContainers(&d.Spec.Template, fraction(d.Status.ReadyReplicas, *d.Spec.Replicas),
				int64(d.Status.UpdatedReplicas), int64(d.Status.AvailableReplicas), age(d)), metav1.FormatLabelSelector(d.Spec.Selector))
		},
	}
}

func defaultDeployment(deployment *appsv1.Deployment) {
	spec := &deployment.Spec
	defaultPodSpec(&spec.Template.Spec)
	orDefault(&spec.Replicas, 1)
	orDefault(&spec.RevisionHistoryLimit, 10)
	orDefault(&spec.ProgressDeadlineSeconds, 600)
	orValue(&spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		orDefault(&spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		orDefault(&spec.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		orDefault(&spec.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
	}
}

func (p *problems) deployment(deployment, old *appsv1.Deployment) {
	spec := &deployment.Spec
	nonNegative(p, specPath.Child("replicas"), spec.Replicas)
	if p.workloadSelector(spec.Selector, "deployment") {
		p.lastingTemplate(spec.Selector, &spec.Template, "ReplicaSet")
	}
	switch at, update := specPath.Child("strategy", "rollingUpdate"), spec.Strategy.RollingUpdate; spec.Strategy.Type {
	case appsv1.RecreateDeploymentStrategyType:
		if update != nil {
			p.forbidden(at, "may not be specified when strategy `type` is 'Recreate'")
		}
	case appsv1.RollingUpdateDeploymentStrategyType:
		p.share(at.Child("maxUnavailable"), update.MaxUnavailable)
		p.amount(at.Child("maxSurge"), update.MaxSurge)
		if magnitude(update.MaxUnavailable) == 0 && magnitude(update.MaxSurge) == 0 {
			p.invalid(at.Child("maxUnavailable"), update.MaxUnavailable, "may not be 0 when `maxSurge` is 0")
		}
	default:
		p.add(field.NotSupported(specPath.Child("strategy"), spec.Strategy, []string{"Recreate", "RollingUpdate"}))
	}
	p.nonNegative(specPath, counts{
		"minReadySeconds": &spec.MinReadySeconds, "revisionHistoryLimit": spec.RevisionHistoryLimit, "progressDeadlineSeconds": spec.ProgressDeadlineSeconds,
	})
	if *spec.ProgressDeadlineSeconds <= spec.MinReadySeconds {
		p.invalid(specPath.Child("progressDeadlineSeconds"), *spec.ProgressDeadlineSeconds, "must be greater than minReadySeconds")
	}
	if old != nil {
		p.immutable(specPath.Child("selector"), spec.Selector, old.Spec.Selector)
	}
}
