package builtin

import (
	"fmt"
	"iter"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) toleration(at *field.Path, toleration corev1.Toleration) {
	p.optionalFormat(at.Child("key"), toleration.Key, content.IsLabelKey)
	if toleration.Key == "" && toleration.Operator != corev1.TolerationOpExists {
		p.invalid(at.Child("operator"), toleration.Operator, "operator must be Exists when `key` is empty, which means \"match all values and all keys\"")
	}
	if toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute {
		p.invalid(at.Child("effect"), toleration.Effect, "effect must be 'NoExecute' when `tolerationSeconds` is set")
	}
	if toleration.Operator == corev1.TolerationOpExists && toleration.Value != "" {
		p.invalid(at.Child("operator"), toleration.Value, "value must be empty when `operator` is 'Exists'")
	}
	if toleration.Operator == corev1.TolerationOpEqual || toleration.Operator == "" {
		p.optionalFormat(at.Child("operator"), toleration.Value, content.IsLabelValue)
	} else {
		oneOf(p, at.Child("operator"), toleration.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if toleration.Effect != "" {
		oneOf(p, at.Child("effect"), toleration.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	}
}

func (p *problems) spread(at *field.Path, constraint corev1.TopologySpreadConstraint, later []corev1.TopologySpreadConstraint) {
	if constraint.MaxSkew <= 0 {
		p.invalid(at.Child("maxSkew"), constraint.MaxSkew, "must be greater than zero")
	}
	if constraint.TopologyKey == "" {
		p.required(at.Child("topologyKey"), "can not be empty")
	}
	oneOf(p, at.Child("whenUnsatisfiable"), constraint.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	if slices.ContainsFunc(later, func(other corev1.TopologySpreadConstraint) bool {
		return other.TopologyKey == constraint.TopologyKey && other.WhenUnsatisfiable == constraint.WhenUnsatisfiable
	}) {
		p.add(field.Duplicate(at.Child("{topologyKey, whenUnsatisfiable}"), fmt.Sprintf("{%s, %s}", constraint.TopologyKey, constraint.WhenUnsatisfiable)))
	}
	switch domains := constraint.MinDomains; {
	case domains == nil:
	case *domains <= 0:
		p.invalid(at.Child("minDomains"), *domains, "must be greater than zero")
	case constraint.WhenUnsatisfiable != corev1.DoNotSchedule:
		p.invalid(at.Child("minDomains"), *domains, "can only use minDomains if whenUnsatisfiable=DoNotSchedule, not "+string(constraint.WhenUnsatisfiable))
	}
	optionalOneOf(p, at, "nodeAffinityPolicy", constraint.NodeAffinityPolicy, "Honor", "Ignore")
	optionalOneOf(p, at, "nodeTaintsPolicy", constraint.NodeTaintsPolicy, "Honor", "Ignore")
	p.labelKeys(at.Child("matchLabelKeys"), constraint.MatchLabelKeys, constraint.LabelSelector)
	p.selector(at.Child("labelSelector"), constraint.LabelSelector)
}

func (p *problems) labelKeys(at *field.Path, keys []string, selector *metav1.LabelSelector) {
	if len(keys) > 0 && selector == nil {
		p.forbidden(at, "must not be specified when labelSelector is not set")
		return
	}
	for i, key := range keys {
		p.labelName(at.Index(i), key)
	}
}

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (p *problems) affinity(at *field.Path, affinity *corev1.Affinity) {
	nodes := valueOf(affinity.NodeAffinity)
	if required := nodes.RequiredDuringSchedulingIgnoredDuringExecution; required != nil {
		p.nodeSelector(at.Child("nodeAffinity", requiredTerms), required)
	}
	for i, preferred := range nodes.PreferredDuringSchedulingIgnoredDuringExecution {
		at := at.Child("nodeAffinity", preferredTerms).Index(i)
		p.weight(at, preferred.Weight)
		p.nodeTerm(at.Child("preference"), preferred.Preference)
	}
	p.podAffinity(at.Child("podAffinity"), valueOf(affinity.PodAffinity))
	p.podAffinity(at.Child("podAntiAffinity"), corev1.PodAffinity(valueOf(affinity.PodAntiAffinity)))
}

func (p *problems) weight(at *field.Path, weight int32) {
	if weight < 1 || weight > 100 {
		p.invalid(at.Child("weight"), weight, "must be in the range 1-100")
	}
}

func (p *problems) nodeSelector(at *field.Path, selector *corev1.NodeSelector) {
	at = at.Child("nodeSelectorTerms")
	if len(selector.NodeSelectorTerms) == 0 {
		p.required(at, "must have at least one node selector term")
	}
	for i, term := range selector.NodeSelectorTerms {
		p.nodeTerm(at.Index(i), term)
		// A mere preference may name a value that no label can have.
		for j, requirement := range term.MatchExpressions {
			for k, value := range requirement.Values {
				p.optionalFormat(at.Index(i).Child("matchExpressions").Index(j).Child("values").Index(k), value, content.IsLabelValue)
			}
		}
	}
}

func (p *problems) nodeTerm(at *field.Path, term corev1.NodeSelectorTerm) {
	for i, requirement := range term.MatchExpressions {
		p.nodeRequirement(at.Child("matchExpressions").Index(i), requirement)
	}
	for i, requirement := range term.MatchFields {
		at := at.Child("matchFields").Index(i)
		if requirement.Operator != corev1.NodeSelectorOpIn && requirement.Operator != corev1.NodeSelectorOpNotIn {
			p.invalid(at.Child("operator"), requirement.Operator, "not a valid selector operator")
		} else if len(requirement.Values) != 1 {
			p.required(at.Child("values"), "must be only one value when `operator` is 'In' or 'NotIn' for node field selector")
		}
		if requirement.Key != metav1.ObjectNameField {
			p.invalid(at.Child("key"), requirement.Key, "not a valid field selector key")
		}
	}
}

func (p *problems) nodeRequirement(at *field.Path, requirement corev1.NodeSelectorRequirement) {
	switch requirement.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		if len(requirement.Values) == 0 {
			p.required(at.Child("values"), "must be specified when `operator` is 'In' or 'NotIn'")
		}
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		if len(requirement.Values) > 0 {
			p.forbidden(at.Child("values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
		}
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		if len(requirement.Values) != 1 {
			p.required(at.Child("values"), "must be specified single value when `operator` is 'Lt' or 'Gt'")
		}
	default:
		p.invalid(at.Child("operator"), requirement.Operator, "not a valid selector operator")
	}
	p.labelName(at.Child("key"), requirement.Key)
}

func (p *problems) podAffinity(at *field.Path, affinity corev1.PodAffinity) {
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		p.affinityTerm(at.Child(requiredTerms).Index(i), term)
	}
	for i, weighted := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := at.Child(preferredTerms).Index(i)
		p.weight(at, weighted.Weight)
		p.affinityTerm(at.Child("podAffinityTerm"), weighted.PodAffinityTerm)
	}
}

func (p *problems) affinityTerm(at *field.Path, term corev1.PodAffinityTerm) {
	p.selector(at.Child("labelSelector"), term.LabelSelector)
	p.selector(at.Child("namespaceSelector"), term.NamespaceSelector)
	for _, namespace := range term.Namespaces {
		p.invalid(at.Child("namespace"), namespace, validation.IsDNS1123Label(namespace)...)
	}
	p.labelKeys(at.Child("matchLabelKeys"), term.MatchLabelKeys, term.LabelSelector)
	p.labelKeys(at.Child("mismatchLabelKeys"), term.MismatchLabelKeys, term.LabelSelector)
	if term.TopologyKey == "" {
		p.required(at.Child("topologyKey"), "can not be empty")
	}
	p.labelName(at.Child("topologyKey"), term.TopologyKey)
}

// affinityTerms yields each of a pod's terms about other pods, with its path.
func affinityTerms(at *field.Path, affinity *corev1.Affinity) iter.Seq2[*field.Path, *corev1.PodAffinityTerm] {
	return func(yield func(*field.Path, *corev1.PodAffinityTerm) bool) {
		for side, terms := range [...]corev1.PodAffinity{valueOf(affinity.PodAffinity), corev1.PodAffinity(valueOf(affinity.PodAntiAffinity))} {
			at := at.Child("affinity", [...]string{"podAffinity", "podAntiAffinity"}[side])
			required, preferred := terms.RequiredDuringSchedulingIgnoredDuringExecution, terms.PreferredDuringSchedulingIgnoredDuringExecution
			for i := range required {
				if !yield(at.Child(requiredTerms).Index(i), &required[i]) {
					return
				}
			}
			for i := range preferred {
				if !yield(at.Child(preferredTerms).Index(i).Child("podAffinityTerm"), &preferred[i].PodAffinityTerm) {
					return
				}
			}
		}
	}
}

// resolveLabelKeys writes a new pod's own label values into the selectors that ask for them.
func resolveLabelKeys(pod *corev1.Pod) {
	narrow := func(selector *metav1.LabelSelector, operator metav1.LabelSelectorOperator, keys []string) {
		for _, key := range keys {
			if value, labelled := pod.Labels[key]; labelled && selector != nil {
				selector.MatchExpressions = append(selector.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: operator, Values: []string{value}})
			}
		}
	}
	for _, constraint := range pod.Spec.TopologySpreadConstraints {
		narrow(constraint.LabelSelector, metav1.LabelSelectorOpIn, constraint.MatchLabelKeys)
	}
	if pod.Spec.Affinity == nil {
		return
	}
	for _, term := range affinityTerms(specPath, pod.Spec.Affinity) {
		narrow(term.LabelSelector, metav1.LabelSelectorOpIn, term.MatchLabelKeys)
		narrow(term.LabelSelector, metav1.LabelSelectorOpNotIn, term.MismatchLabelKeys)
	}
}
