package builtin

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// scale returns the scale subresource of a kind that keeps its size in spec.replicas.
func scale[T strategy.Object](parts func(T) (wanted **int32, actual int32, selector *metav1.LabelSelector)) *strategy.Scale[T] {
	return &strategy.Scale[T]{
		Replicas: fieldpath.MakePathOrDie("spec", "replicas"),
		Get: func(object T) (autoscalingv1.ScaleSpec, autoscalingv1.ScaleStatus, error) {
			wanted, actual, given := parts(object)
			selector, err := metav1.LabelSelectorAsSelector(given)
			if err != nil {
				return autoscalingv1.ScaleSpec{}, autoscalingv1.ScaleStatus{}, err
			}
			return autoscalingv1.ScaleSpec{Replicas: **wanted}, autoscalingv1.ScaleStatus{Replicas: actual, Selector: selector.String()}, nil
		},
		Set: func(object T, replicas int32) error {
			wanted, _, _ := parts(object)
			*wanted = &replicas
			return nil
		},
	}
}

// workloadSelector checks that a selector is given, and reports whether it parses.
func (p *problems) workloadSelector(selector *metav1.LabelSelector, kind string) bool {
	at := specPath.Child("selector")
	p.selector(at, selector)
	if selector == nil {
		p.required(at, "")
	} else if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		p.invalid(at, selector, "empty selector is invalid for "+kind)
	}
	_, err := metav1.LabelSelectorAsSelector(selector)
	if err != nil {
		p.invalid(at, selector, "invalid label selector")
	}
	return err == nil
}

// selects checks that a workload's selector matches the pods that it would make.
func (p *problems) selects(given *metav1.LabelSelector, template *corev1.PodTemplateSpec) {
	if selector, err := metav1.LabelSelectorAsSelector(given); err == nil && !selector.Matches(labels.Set(template.Labels)) {
		p.invalid(specPath.Child("template", "metadata", "labels"), template.Labels, "`selector` does not match template `labels`")
	}
}

// lastingTemplate checks the template of a kind whose pods run until they are deleted.
func (p *problems) lastingTemplate(selector *metav1.LabelSelector, template *corev1.PodTemplateSpec, kind string) {
	at := specPath.Child("template")
	p.selects(selector, template)
	p.podTemplate(at, template)
	oneOf(p, at.Child("spec", "restartPolicy"), template.Spec.RestartPolicy, corev1.RestartPolicyAlways)
	if template.Spec.ActiveDeadlineSeconds != nil {
		p.forbidden(at.Child("spec", "activeDeadlineSeconds"), "activeDeadlineSeconds in "+kind+" is not Supported")
	}
}

// replicaCounts checks a status: no count is negative or above the total, and available pods are ready.
func (p *problems) replicaCounts(total int32, parts counts, readyName string) {
	nonNegative(p, statusPath.Child("replicas"), &total)
	p.nonNegative(statusPath, parts)
	for _, name := range sortedKeys(parts) {
		if *parts[name] > total {
			p.invalid(statusPath.Child(name), *parts[name], "cannot be greater than status.replicas")
		}
	}
	if available := *parts["availableReplicas"]; available > *parts["readyReplicas"] {
		p.invalid(statusPath.Child("availableReplicas"), available, "cannot be greater than "+readyName)
	}
}

func (p *problems) observedGeneration(generation int64) {
	if generation < 0 {
		nonNegative(p, statusPath.Child("observedGeneration"), &generation)
	}
}

// collisions checks the count that keeps the names of a workload's revisions apart.
func (p *problems) collisions(count, old *int32) {
	if valueOf(count) < 0 {
		nonNegative(p, statusPath.Child("collisionCount"), count)
	}
	if old != nil && (count == nil || *count < *old) {
		p.invalid(statusPath.Child("collisionCount"), valueOf(count), "cannot be decremented")
	}
}
