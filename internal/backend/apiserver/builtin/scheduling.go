package builtin

import (
	"strings"

	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	nodev1 "k8s.io/api/node/v1"
	policyv1 "k8s.io/api/policy/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	metavalidation "k8s.io/apimachinery/pkg/apis/meta/v1/validation"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func priorityClassRules() strategy.Rules[*schedulingv1.PriorityClass] {
	return strategy.Rules[*schedulingv1.PriorityClass]{
		Default: func(class *schedulingv1.PriorityClass) {
			orDefault(&class.PreemptionPolicy, corev1.PreemptLowerPriority)
		},
		Changed: func(_, _ *schedulingv1.PriorityClass) bool { return false },
		Validate: judge(func(p *problems, class, old *schedulingv1.PriorityClass) {
			if value, known := systemPriorities[class.Name]; strings.HasPrefix(class.Name, "system-") && (!known || value != class.Value) {
				p.forbidden(metadataPath.Child("name"), "priority class names with 'system-' prefix are reserved for system use only")
			} else if !known && class.Value > 1_000_000_000 {
				p.forbidden(field.NewPath("value"), "maximum allowed value of a user defined priority is 1000000000")
			}
			optionalOneOf(p, nil, "preemptionPolicy", class.PreemptionPolicy, corev1.PreemptLowerPriority, corev1.PreemptNever)
			if old == nil {
				return
			}
			if class.Value != old.Value {
				p.forbidden(field.NewPath("value"), "may not be changed in an update.")
			}
			p.immutable(field.NewPath("preemptionPolicy"), class.PreemptionPolicy, old.PreemptionPolicy)
		}),
	}
}

func runtimeClassRules() strategy.Rules[*nodev1.RuntimeClass] {
	return strategy.Rules[*nodev1.RuntimeClass]{
		CreateOnUpdate: true, NeedsResourceVersion: true,
		Validate: judge(func(p *problems, class, old *nodev1.RuntimeClass) {
			p.format(field.NewPath("handler"), class.Handler, validation.IsDNS1123Label)
			if old != nil {
				p.immutable(field.NewPath("handler"), class.Handler, old.Handler)
			}
		}),
	}
}

func disruptionBudgetRules() strategy.Rules[*policyv1.PodDisruptionBudget] {
	return strategy.Rules[*policyv1.PodDisruptionBudget]{
		Changed: specChanged[*policyv1.PodDisruptionBudget], NeedsResourceVersion: true, ValidName: pathSegmentName, BareFinalizers: true,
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
		Parts: statusPart(func(p *problems, budget, _ *policyv1.PodDisruptionBudget) {
			status := &budget.Status
			p.add(metavalidation.ValidateConditions(status.Conditions, statusPath.Child("conditions"))...)
			p.nonNegative(statusPath, counts{
				"disruptionsAllowed": &status.DisruptionsAllowed, "currentHealthy": &status.CurrentHealthy,
				"desiredHealthy": &status.DesiredHealthy, "expectedPods": &status.ExpectedPods,
			})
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
		CreateOnUpdate: true, NeedsResourceVersion: true, BareFinalizers: true,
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
