package builtin

import (
	"fmt"
	"strconv"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func autoscalerRules() strategy.Rules[*autoscalingv2.HorizontalPodAutoscaler] {
	return strategy.Rules[*autoscalingv2.HorizontalPodAutoscaler]{
		Default: defaultAutoscaler, Changed: specChanged[*autoscalingv2.HorizontalPodAutoscaler], Validate: judge((*problems).autoscaler),
		Parts: statusPart(func(p *problems, autoscaler, _ *autoscalingv2.HorizontalPodAutoscaler) {
			p.nonNegative(statusPath, counts{"currentReplicas": &autoscaler.Status.CurrentReplicas, "desiredReplicas": &autoscaler.Status.DesiredReplicas})
		}),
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
		Changed: specChanged[*autoscaler],
		Parts: statusPart(func(p *problems, a, _ *autoscaler) {
			p.nonNegative(statusPath, counts{"currentReplicas": &a.Status.CurrentReplicas, "desiredReplicas": &a.Status.DesiredReplicas})
		}),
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
