package builtin

import (
	"cmp"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
)

func deploymentRules() strategy.Rules[*appsv1.Deployment] {
	return strategy.Rules[*appsv1.Deployment]{
		Default: defaultDeployment,
		Changed: func(deployment, old *appsv1.Deployment) bool {
			return specChanged(deployment, old) || !maps.Equal(deployment.Annotations, old.Annotations)
		},
		Validate: func(deployment, old *appsv1.Deployment) field.ErrorList {
			spec := field.NewPath("spec")
			errs := apivalidation.ValidateNonnegativeField(int64(*deployment.Spec.Replicas), spec.Child("replicas"))
			if old != nil {
				errs = append(errs, apivalidation.ValidateImmutableField(deployment.Spec.Selector, old.Spec.Selector, spec.Child("selector"))...)
			}
			return errs
		},
		Scale: &strategy.Scale[*appsv1.Deployment]{
			Replicas: fieldpath.MakePathOrDie("spec", "replicas"),
			Get: func(deployment *appsv1.Deployment) (autoscalingv1.ScaleSpec, autoscalingv1.ScaleStatus, error) {
				return autoscalingv1.ScaleSpec{Replicas: *deployment.Spec.Replicas},
					autoscalingv1.ScaleStatus{Replicas: deployment.Status.Replicas, Selector: metav1.FormatLabelSelector(deployment.Spec.Selector)}, nil
			},
			Set: func(deployment *appsv1.Deployment, replicas int32) error {
				deployment.Spec.Replicas = &replicas
				return nil
			},
		},
	}
}

func defaultDeployment(deployment *appsv1.Deployment) {
	spec := &deployment.Spec
	orDefault(&spec.Replicas, 1)
	orDefault(&spec.RevisionHistoryLimit, 10)
	orDefault(&spec.ProgressDeadlineSeconds, 600)
	spec.Strategy.Type = cmp.Or(spec.Strategy.Type, appsv1.RollingUpdateDeploymentStrategyType)
	if spec.Strategy.Type == appsv1.RollingUpdateDeploymentStrategyType {
		orDefault(&spec.Strategy.RollingUpdate, appsv1.RollingUpdateDeployment{})
		orDefault(&spec.Strategy.RollingUpdate.MaxSurge, intstr.FromString("25%"))
		orDefault(&spec.Strategy.RollingUpdate.MaxUnavailable, intstr.FromString("25%"))
	}
}
