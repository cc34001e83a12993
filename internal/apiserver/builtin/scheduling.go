package builtin

import (
	"strconv"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
)

// nodeRules keeps status apart by itself, because a Node may be created with one.
func nodeRules() strategy.Rules[*corev1.Node] {
	return strategy.Rules[*corev1.Node]{
		Admit: admitNode, Unowned: strategy.Paths("status"),
		Default: func(node *corev1.Node) {
			if node.Status.Allocatable == nil {
				node.Status.Allocatable = node.Status.Capacity.DeepCopy()
			}
			if cidr := node.Spec.PodCIDR; cidr != "" && len(node.Spec.PodCIDRs) == 0 {
				node.Spec.PodCIDRs = []string{cidr}
			}
		},
		Prepare: func(node, old *corev1.Node) {
			if old != nil {
				node.Status = old.Status
			}
		},
		Validate: judge(func(p *problems, node, old *corev1.Node) {
			if old != nil && old.Spec.ProviderID != "" {
				p.immutable(specPath.Child("providerID"), node.Spec.ProviderID, old.Spec.ProviderID)
			}
		}),
		Parts: []strategy.Part[*corev1.Node]{{Name: "status", Unowned: strategy.Paths("spec"), Prepare: func(node, old *corev1.Node) { node.Spec = old.Spec }}},
		Fields: func(node *corev1.Node) fields.Set {
			return fields.Set{"spec.unschedulable": strconv.FormatBool(node.Spec.Unschedulable)}
		},
	}
}

func priorityClassRules() strategy.Rules[*schedulingv1.PriorityClass] {
	return strategy.Rules[*schedulingv1.PriorityClass]{
		Default: func(class *schedulingv1.PriorityClass) {
			orDefault(&class.PreemptionPolicy, corev1.PreemptLowerPriority)
		},
		Changed: func(_, _ *schedulingv1.PriorityClass) bool { return false },
		Validate: judge(func(p *problems, class, old *schedulingv1.PriorityClass) {
			if old != nil && class.Value != old.Value {
				p.forbidden(field.NewPath("value"), "may not be changed in an update.")
			}
		}),
	}
}

func limitRangeRules() strategy.Rules[*corev1.LimitRange] {
	return strategy.Rules[*corev1.LimitRange]{
		CreateOnUpdate: true,
		Default: func(limits *corev1.LimitRange) {
			for i := range limits.Spec.Limits {
				if item := &limits.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
					fillResources(&item.Default, item.Max)
					fillResources(&item.DefaultRequest, item.Default)
					fillResources(&item.DefaultRequest, item.Min)
				}
			}
		},
	}
}

func disruptionBudgetRules() strategy.Rules[*policyv1.PodDisruptionBudget] {
	return strategy.Rules[*policyv1.PodDisruptionBudget]{
		Changed: specChanged[*policyv1.PodDisruptionBudget], NeedsResourceVersion: true,
		Validate: judge(func(p *problems, budget, _ *policyv1.PodDisruptionBudget) {
			spec := &budget.Spec
			if spec.MinAvailable != nil && spec.MaxUnavailable != nil {
				p.invalid(specPath, spec, "minAvailable and maxUnavailable cannot be both set")
			}
			p.share(specPath.Child("minAvailable"), spec.MinAvailable)
			p.share(specPath.Child("maxUnavailable"), spec.MaxUnavailable)
			p.selector(specPath.Child("selector"), spec.Selector)
			if policy := spec.UnhealthyPodEvictionPolicy; policy != nil {
				oneOf(p, specPath.Child("unhealthyPodEvictionPolicy"), *policy, policyv1.AlwaysAllow, policyv1.IfHealthyBudget)
			}
		}),
		Columns: columns("Min Available", "Max Unavailable", "Allowed Disruptions#", "Age"),
		Cells: func(budget *policyv1.PodDisruptionBudget) []any {
			text := func(amount *intstr.IntOrString) string {
				orDefault(&amount, intstr.FromString("N/A"))
				return amount.String()
			}
			return []any{text(budget.Spec.MinAvailable), text(budget.Spec.MaxUnavailable), int64(budget.Status.DisruptionsAllowed), age(budget)}
		},
	}
}

func leaseRules() strategy.Rules[*coordinationv1.Lease] {
	return strategy.Rules[*coordinationv1.Lease]{
		CreateOnUpdate: true, NeedsResourceVersion: true,
		// Coordinated leader election is off by default, so its fields are dropped.
		Prepare: func(lease, _ *coordinationv1.Lease) { lease.Spec.Strategy, lease.Spec.PreferredHolder = nil, nil },
		Validate: judge(func(p *problems, lease, _ *coordinationv1.Lease) {
			if seconds := lease.Spec.LeaseDurationSeconds; seconds != nil && *seconds <= 0 {
				p.invalid(specPath.Child("leaseDurationSeconds"), *seconds, "must be greater than 0")
			}
			nonNegative(p, specPath.Child("leaseTransitions"), lease.Spec.LeaseTransitions)
		}),
		Columns: columns("Holder", "Age"),
		Cells:   func(lease *coordinationv1.Lease) []any { return []any{valueOf(lease.Spec.HolderIdentity), age(lease)} },
	}
}
