package builtin

import (
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// nodeRules keeps status apart by itself, because a Node may be created with one.
func nodeRules() strategy.Rules[*corev1.Node] {
	return strategy.Rules[*corev1.Node]{
		Admit: admitNode, Unowned: strategy.Paths("status"),
		Default: func(node *corev1.Node) {
			if node.Status.Allocatable == nil {
				node.Status.Allocatable = node.Status.Capacity.DeepCopy()
			}
			if cidr := node.Spec.PodCIDR; cidr != "" && (len(node.Spec.PodCIDRs) == 0 || node.Spec.PodCIDRs[0] != cidr) {
				node.Spec.PodCIDRs = []string{cidr}
			} else if len(node.Spec.PodCIDRs) > 0 {
				node.Spec.PodCIDR = node.Spec.PodCIDRs[0]
			}
		},
		Prepare: func(node, old *corev1.Node) {
			if old != nil {
				node.Status = old.Status
			}
		},
		Validate: judge((*problems).node),
		Parts:    []strategy.Part[*corev1.Node]{{Name: "status", Unowned: strategy.Paths("spec"), Prepare: func(node, old *corev1.Node) { node.Spec = old.Spec }}},
		Fields: func(node *corev1.Node) fields.Set {
			return fields.Set{"spec.unschedulable": strconv.FormatBool(node.Spec.Unschedulable)}
		},
	}
}

func (p *problems) node(node, old *corev1.Node) {
	for i, taint := range node.Spec.Taints {
		at := metadataPath.Child("taints").Index(i) // A real server says metadata.
		p.labelName(at.Child("key"), taint.Key)
		p.optionalFormat(at.Child("value"), taint.Value, content.IsLabelValue)
		requiredOneOf(p, at.Child("effect"), taint.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
		if slices.ContainsFunc(node.Spec.Taints[:i], func(other corev1.Taint) bool { return other.MatchTaint(&taint) }) {
			repeated := field.Duplicate(at, taint)
			repeated.Detail = "taints must be unique by key and effect pair"
			p.add(repeated)
		}
	}
	for i, block := range node.Spec.PodCIDRs {
		p.network(specPath.Child("podCIDRs").Index(i), block)
	}
	if old == nil {
		return
	}
	if len(old.Spec.PodCIDRs) > 0 && !slices.Equal(node.Spec.PodCIDRs, old.Spec.PodCIDRs) {
		p.forbidden(specPath.Child("podCIDRs"), `node updates may not change podCIDR except from "" to valid`)
	}
	if old.Spec.ProviderID != "" {
		p.immutable(specPath.Child("providerID"), node.Spec.ProviderID, old.Spec.ProviderID)
	}
}
