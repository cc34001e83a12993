package simulator

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

var (
	budgetKind       = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
	budgetController = controller{kind: budgetKind, reconcile: (*Simulator).reconcileBudget, podSelector: budgetSelector}
)

func budgetSelector(budget *entry) (labels.Selector, map[string]string) {
	given := typed[policyv1.PodDisruptionBudget](budget).Spec.Selector
	selector, err := metav1.LabelSelectorAsSelector(given)
	if err != nil || given == nil {
		return nil, nil
	}
	return selector, given.MatchLabels
}

// reconcileBudget keeps the status of a PodDisruptionBudget, without which every eviction of its
// pods is refused.
func (s *Simulator) reconcileBudget(ctx context.Context, subject *entry) error {
	budget, pods := typed[policyv1.PodDisruptionBudget](subject), s.cache.podsOf(subject)
	needsSize := budget.Spec.MaxUnavailable != nil || budget.Spec.MinAvailable != nil && budget.Spec.MinAvailable.Type == intstr.String
	if i := slices.IndexFunc(pods, hasNoScale); needsSize && i >= 0 {
		edited := *budget.DeepCopy()
		edited.Status.DisruptionsAllowed = 0
		meta.SetStatusCondition(&edited.Status.Conditions, metav1.Condition{
			Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.SyncFailedReason,
			Message: pods[i].controller().Kind + " does not implement the scale subresource", ObservedGeneration: budget.Status.ObservedGeneration, LastTransitionTime: now(),
		})
		return s.updateStatus(ctx, subject, pods, budget, &edited)
	}
	status := &policyv1.PodDisruptionBudgetStatus{
		ObservedGeneration: budget.Generation, Conditions: slices.Clone(budget.Status.Conditions), CurrentHealthy: count(pods, podReady),
	}
	// The server has refused any amount that does not parse.
	switch least, most := budget.Spec.MinAvailable, budget.Spec.MaxUnavailable; {
	case most != nil:
		status.ExpectedPods = s.intendedSize(pods)
		unavailable, _ := intstr.GetScaledValueFromIntOrPercent(most, int(status.ExpectedPods), true)
		status.DesiredHealthy = max(status.ExpectedPods-int32(unavailable), 0)
	case least != nil && least.Type == intstr.Int:
		status.ExpectedPods, status.DesiredHealthy = int32(len(pods)), least.IntVal
	case least != nil:
		status.ExpectedPods = s.intendedSize(pods)
		available, _ := intstr.GetScaledValueFromIntOrPercent(least, int(status.ExpectedPods), true)
		status.DesiredHealthy = int32(available)
	}
	allowed := metav1.Condition{
		Type: policyv1.DisruptionAllowedCondition, Status: metav1.ConditionFalse, Reason: policyv1.InsufficientPodsReason,
		ObservedGeneration: budget.Generation, LastTransitionTime: now(),
	}
	if status.ExpectedPods > 0 && status.CurrentHealthy > status.DesiredHealthy {
		status.DisruptionsAllowed = status.CurrentHealthy - status.DesiredHealthy
		allowed.Status, allowed.Reason = metav1.ConditionTrue, policyv1.SufficientPodsReason
	}
	meta.SetStatusCondition(&status.Conditions, allowed)
	edited := *budget
	edited.Status = *status
	return s.updateStatus(ctx, subject, pods, budget, &edited)
}

// hasNoScale reports whether a pod belongs to a built-in workload that has no number of replicas.
func hasNoScale(pod *entry) bool {
	owner := pod.controller()
	return ofJob(pod) || owner.Kind == daemonSetKind.Kind && owner.APIVersion == "apps/v1"
}

// intendedSize adds up the replicas of the pods' workloads. A pod of any other controller counts as one.
func (s *Simulator) intendedSize(pods []*entry) (total int32) {
	counted := map[*entry]bool{}
	for _, pod := range pods {
		switch owner := s.cache.owner(pod, pod.controller()); {
		case owner == nil, counted[owner]:
		case owner.key.GroupKind() == replicaSetKind:
			counted[owner], total = true, total+sizeOf(owner)
		case owner.key.GroupKind() == statefulSetKind:
			counted[owner], total = true, total+ptr.Deref(typed[appsv1.StatefulSet](owner).Spec.Replicas, 1)
		default:
			total++
		}
	}
	return total
}
