package simulator

import (
	"cmp"
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"
)

var (
	replicaSetKind       = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	replicaSetController = controller{kind: replicaSetKind, reconcile: (*Simulator).reconcileReplicaSet}
)

func (s *Simulator) reconcileReplicaSet(ctx context.Context, subject *entry) error {
	set := typed[appsv1.ReplicaSet](subject)
	pods, err := s.claimChildren(ctx, subject, podKind, set.Spec.Selector, nil)
	if err != nil {
		return err
	}
	active := filter(pods, podActive)
	var refused error
	switch missing := min(int(ptr.Deref(set.Spec.Replicas, 1)), maxPods) - len(active); {
	case missing > 0:
		if refused = s.createPods(ctx, s.newPod(subject, &set.Spec.Template, nil), missing); !isRefusal(refused) {
			return refused
		}
	case missing < 0:
		return s.deleteAll(ctx, scaleDownOrder(active)[:-missing])
	}
	templateLabels := labels.ValidatedSetSelector(set.Spec.Template.Labels)
	edited := *set
	edited.Status = appsv1.ReplicaSetStatus{
		ObservedGeneration: set.Generation, Conditions: withReplicaFailure(set.Status.Conditions, refused),
		Replicas: int32(len(active)), ReadyReplicas: count(active, podReady), AvailableReplicas: s.countAvailable(active, set.Spec.MinReadySeconds),
		FullyLabeledReplicas: count(active, func(pod *entry) bool { return templateLabels.Matches(labels.Set(pod.labels)) }),
	}
	return cmp.Or(s.updateStatus(ctx, subject, pods, set, &edited), refused)
}

func isReplicaFailure(condition appsv1.ReplicaSetCondition) bool {
	return condition.Type == appsv1.ReplicaSetReplicaFailure
}

// withReplicaFailure keeps the first refusal's words, since later ones may differ by a generated name.
func withReplicaFailure(conditions []appsv1.ReplicaSetCondition, refused error) []appsv1.ReplicaSetCondition {
	switch {
	case refused == nil:
		return slices.DeleteFunc(slices.Clone(conditions), isReplicaFailure)
	case slices.ContainsFunc(conditions, isReplicaFailure):
		return conditions
	}
	return append(slices.Clone(conditions), appsv1.ReplicaSetCondition{
		Type: appsv1.ReplicaSetReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: refused.Error(), LastTransitionTime: now(),
	})
}

func (s *Simulator) createPods(ctx context.Context, pod *corev1.Pod, copies int) error {
	for range copies {
		if err := s.create(ctx, podKind, pod); err != nil {
			return err
		}
	}
	return nil
}

// scaleDownOrder orders pods for scaling down: those that are not ready, then the youngest.
func scaleDownOrder(pods []*entry) []*entry {
	slices.SortStableFunc(pods, func(a, b *entry) int {
		switch {
		case podReady(a) == podReady(b):
			return typed[corev1.Pod](b).CreationTimestamp.Compare(typed[corev1.Pod](a).CreationTimestamp.Time)
		case podReady(b):
			return -1
		default:
			return 1
		}
	})
	return pods
}
