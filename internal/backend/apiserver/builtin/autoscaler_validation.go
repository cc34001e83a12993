package builtin

import (
	"slices"
	"strings"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) autoscaler(autoscaler, _ *autoscalingv2.HorizontalPodAutoscaler) {
	spec, maxPath := &autoscaler.Spec, specPath.Child("maxReplicas")
	nonNegative(p, specPath.Child("minReplicas"), spec.MinReplicas)
	if spec.MaxReplicas == 0 {
		p.required(maxPath, "")
	}
	if spec.MaxReplicas < *spec.MinReplicas {
		p.invalid(maxPath, spec.MaxReplicas, "must be greater than or equal to `minReplicas`")
	}
	if spec.Behavior != nil {
		p.scalingRules(specPath.Child("behavior", "scaleUp"), spec.Behavior.ScaleUp)
		p.scalingRules(specPath.Child("behavior", "scaleDown"), spec.Behavior.ScaleDown)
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

func (p *problems) scalingRules(at *field.Path, rules *autoscalingv2.HPAScalingRules) {
	if rules == nil {
		return
	}
	if window := valueOf(rules.StabilizationWindowSeconds); window < 0 || window > 3600 {
		p.invalid(at.Child("stabilizationWindowSeconds"), window, validation.InclusiveRangeError(0, 3600))
	}
	optionalOneOf(p, at, "selectPolicy", rules.SelectPolicy, "Disabled", "Max", "Min")
	if len(rules.Policies) == 0 {
		p.required(at.Child("policies"), "must specify at least one Policy")
	}
	for i, policy := range rules.Policies {
		at := at.Child("policies").Index(i)
		oneOf(p, at.Child("type"), policy.Type, "Percent", "Pods")
		if policy.Value <= 0 {
			p.invalid(at.Child("value"), policy.Value, "must be greater than zero")
		}
		if policy.PeriodSeconds < 1 || policy.PeriodSeconds > 1800 {
			p.invalid(at.Child("periodSeconds"), policy.PeriodSeconds, validation.InclusiveRangeError(1, 1800))
		}
	}
	if rules.Tolerance != nil {
		p.quantity(at.Child("tolerance"), *rules.Tolerance, false)
	}
}

func (p *problems) metric(at *field.Path, metric autoscalingv2.MetricSpec) {
	p.present(at.Child("type"), string(metric.Type))
	p.metricSource(at, metric)
	before, wanted, given := len(*p), "", givenFields(&metric)
	if oneOf(p, at.Child("type"), metric.Type, "ContainerResource", "External", "Object", "Pods", "Resource"); len(*p) == before {
		if wanted = strings.ToLower(string(metric.Type[:1])) + string(metric.Type[1:]); !slices.Contains(given, wanted) {
			p.required(at.Child(wanted), "must populate information for the given metric source")
		}
	}
	for _, name := range given {
		if name != wanted && len(given) > 1 {
			p.forbidden(at.Child(name), "must populate the given metric source only")
		}
	}
}

// metricSource checks the first source that is given, whatever the metric's type says.
func (p *problems) metricSource(at *field.Path, metric autoscalingv2.MetricSpec) {
	switch {
	case metric.Object != nil:
		at := at.Child("object")
		p.format(at.Child("describedObject", "kind"), metric.Object.DescribedObject.Kind, content.IsPathSegmentName)
		p.format(at.Child("describedObject", "name"), metric.Object.DescribedObject.Name, content.IsPathSegmentName)
		p.namedMetric(at, metric.Object.Metric, metric.Object.Target, metric.Object.Target.Value != nil)
	case metric.External != nil:
		target := metric.External.Target
		p.namedMetric(at.Child("external"), metric.External.Metric, target, target.Value != nil)
		if target.Value != nil && target.AverageValue != nil {
			p.forbidden(at.Child("external", "target", "value"), "may not set both a target value for metric and a per-pod target")
		}
	case metric.Pods != nil:
		p.namedMetric(at.Child("pods"), metric.Pods.Metric, metric.Pods.Target, false)
	case metric.Resource != nil:
		p.resourceMetric(at.Child("resource"), metric.Resource.Name, metric.Resource.Target)
	case metric.ContainerResource != nil:
		p.format(at.Child("containerResource", "container"), metric.ContainerResource.Container, validation.IsDNS1123Label)
		p.resourceMetric(at.Child("containerResource"), metric.ContainerResource.Name, metric.ContainerResource.Target)
	}
}

func (p *problems) namedMetric(at *field.Path, metric autoscalingv2.MetricIdentifier, target autoscalingv2.MetricTarget, hasTotal bool) {
	p.format(at.Child("metric", "name"), metric.Name, content.IsPathSegmentName)
	p.metricTarget(at.Child("target"), target)
	if !hasTotal && target.AverageValue == nil {
		p.required(at.Child("target", "averageValue"), "must set a target value")
	}
}

func (p *problems) resourceMetric(at *field.Path, name corev1.ResourceName, target autoscalingv2.MetricTarget) {
	p.present(at.Child("name"), string(name))
	at = at.Child("target")
	p.metricTarget(at, target)
	switch countTrue(target.AverageUtilization != nil, target.AverageValue != nil) {
	case 0:
		p.required(at.Child("averageUtilization"), "must set either a target raw value or a target utilization")
	case 2:
		p.forbidden(at.Child("averageValue"), "may not set both a target raw value and a target utilization")
	}
}

func (p *problems) metricTarget(at *field.Path, target autoscalingv2.MetricTarget) {
	p.present(at.Child("type"), string(target.Type))
	if !slices.Contains([]autoscalingv2.MetricTargetType{"Utilization", "Value", "AverageValue"}, target.Type) {
		p.invalid(at.Child("type"), target.Type, "must be either Utilization, Value, or AverageValue")
	}
	if target.Value != nil && target.Value.Sign() <= 0 {
		p.invalid(at.Child("value"), target.Value, "must be positive")
	}
	if target.AverageValue != nil && target.AverageValue.Sign() <= 0 {
		p.invalid(at.Child("averageValue"), target.AverageValue, "must be positive")
	}
	if target.AverageUtilization != nil && *target.AverageUtilization < 1 {
		p.invalid(at.Child("averageUtilization"), *target.AverageUtilization, "must be greater than 0")
	}
}
