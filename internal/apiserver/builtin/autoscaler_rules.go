package builtin

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
)

func autoscalerRules() strategy.Rules[*autoscalingv2.HorizontalPodAutoscaler] {
	return strategy.Rules[*autoscalingv2.HorizontalPodAutoscaler]{
		Default: defaultAutoscaler, Changed: specChanged[*autoscalingv2.HorizontalPodAutoscaler], Validate: judge((*problems).autoscaler),
		Columns: columns("Reference", "Targets", "MinPods", "MaxPods", "Replicas", "Age"), Cells: autoscalerCells,
	}
}

func oldAutoscalerRules() strategy.Rules[*autoscalingv1.HorizontalPodAutoscaler] {
	type autoscaler = autoscalingv1.HorizontalPodAutoscaler
	return strategy.Rules[*autoscaler]{
		Default: func(a *autoscaler) {
			orDefault(&a.Spec.MinReplicas, 1)
			orDefault(&a.Spec.TargetCPUUtilizationPercentage, defaultCPUPercent)
		},
		Changed:  specChanged[*autoscaler],
		Validate: judge(func(p *problems, a, _ *autoscaler) { p.autoscaler(upgradeAutoscaler(a.DeepCopy()), nil) }),
	}
}

const defaultCPUPercent = 80

func cpuTarget(percent int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{
		Name: corev1.ResourceCPU, Target: autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent},
	}}
}

func defaultAutoscaler(autoscaler *autoscalingv2.HorizontalPodAutoscaler) {
	spec := &autoscaler.Spec
	orDefault(&spec.MinReplicas, 1)
	if len(spec.Metrics) == 0 {
		spec.Metrics = []autoscalingv2.MetricSpec{cpuTarget(defaultCPUPercent)}
	}
	if behavior := spec.Behavior; behavior != nil {
		double := autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PercentScalingPolicy, Value: 100, PeriodSeconds: 15}
		defaultScaling(&behavior.ScaleUp, autoscalingv2.HPAScalingPolicy{Type: autoscalingv2.PodsScalingPolicy, Value: 4, PeriodSeconds: 15}, double)
		defaultScaling(&behavior.ScaleDown, double)
		orDefault(&behavior.ScaleUp.StabilizationWindowSeconds, 0)
	}
}

func defaultScaling(rules **autoscalingv2.HPAScalingRules, policies ...autoscalingv2.HPAScalingPolicy) {
	orDefault(rules, autoscalingv2.HPAScalingRules{})
	orDefault(&(*rules).SelectPolicy, autoscalingv2.MaxChangePolicySelect)
	if (*rules).Policies == nil {
		(*rules).Policies = policies
	}
}

func (p *problems) autoscaler(autoscaler, _ *autoscalingv2.HorizontalPodAutoscaler) {
	spec, maxPath := &autoscaler.Spec, specPath.Child("maxReplicas")
	nonNegative(p, specPath.Child("minReplicas"), spec.MinReplicas)
	if spec.MaxReplicas == 0 {
		p.required(maxPath, "")
	}
	if spec.MaxReplicas < *spec.MinReplicas {
		p.invalid(maxPath, spec.MaxReplicas, "must be greater than or equal to `minReplicas`")
	}
	target, at := spec.ScaleTargetRef, specPath.Child("scaleTargetRef")
	p.format(at.Child("kind"), target.Kind, content.IsPathSegmentName)
	p.format(at.Child("name"), target.Name, content.IsPathSegmentName)
	if !strings.Contains(target.APIVersion, "/") && target.Kind != "ReplicationController" {
		p.invalid(at.Child("apiVersion"), target.APIVersion, "apiVersion must specify API group")
	}
	reachesZero := false
	for i, metric := range spec.Metrics {
		p.metric(specPath.Child("metrics").Index(i), metric)
		reachesZero = reachesZero || metric.Type == autoscalingv2.ObjectMetricSourceType || metric.Type == autoscalingv2.ExternalMetricSourceType
	}
	if *spec.MinReplicas == 0 && !reachesZero {
		p.forbidden(specPath.Child("metrics"), "must specify at least one Object or External metric to support scaling to zero replicas")
	}
}

func (p *problems) metric(at *field.Path, metric autoscalingv2.MetricSpec) {
	before := len(*p)
	if oneOf(p, at.Child("type"), metric.Type, "ContainerResource", "External", "Object", "Pods", "Resource"); len(*p) > before {
		return
	}
	if source := strings.ToLower(string(metric.Type[:1])) + string(metric.Type[1:]); !slices.Contains(givenFields(&metric), source) {
		p.required(at.Child(source), "must populate information for the given metric source")
	}
	if metric.Resource == nil {
		return
	}
	switch target, at := metric.Resource.Target, at.Child("resource", "target"); {
	case target.AverageUtilization == nil && target.AverageValue == nil:
		p.required(at.Child("averageUtilization"), "must set either a target raw value or a target utilization")
	case target.AverageUtilization != nil && target.AverageValue != nil:
		p.forbidden(at.Child("averageValue"), "may not set both a target raw value and a target utilization")
	case target.AverageUtilization != nil && *target.AverageUtilization < 1:
		p.invalid(at.Child("averageUtilization"), *target.AverageUtilization, "must be greater than 0")
	}
}

func autoscalerCells(autoscaler *autoscalingv2.HorizontalPodAutoscaler) []any {
	spec := &autoscaler.Spec
	targets := joined(spec.Metrics, func(metric autoscalingv2.MetricSpec) string {
		if source := valueOf(metric.Resource); source.Target.AverageUtilization != nil {
			return fmt.Sprintf("%s: <unknown>/%d%%", source.Name, *source.Target.AverageUtilization)
		}
		return "<unknown>"
	})
	return []any{
		spec.ScaleTargetRef.Kind + "/" + spec.ScaleTargetRef.Name, targets, strconv.Itoa(int(*spec.MinReplicas)),
		int64(spec.MaxReplicas), int64(autoscaler.Status.CurrentReplicas), age(autoscaler),
	}
}
