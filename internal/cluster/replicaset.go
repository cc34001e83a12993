package cluster

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
)

func (s *Simulator) reconcileReplicaSet(ctx context.Context, subject *node) error {
	set := typed[appsv1.ReplicaSet](subject)
	pods, err := s.claim(ctx, subject, podKind, set.Spec.Selector, nil)
	if err != nil {
		return err
	}
	active := filter(pods, podActive)
	switch missing := min(int(valueOr(set.Spec.Replicas, 1)), maxPods) - len(active); {
	case missing > 0:
		return s.createPods(ctx, newPod(subject, &set.Spec.Template, nil), missing)
	case missing < 0:
		return s.deleteAll(ctx, leastValuedFirst(active)[:-missing])
	}
	ready := count(active, podReady)
	templateLabels := labels.ValidatedSetSelector(set.Spec.Template.Labels)
	edited := *set
	edited.Status = appsv1.ReplicaSetStatus{
		ObservedGeneration: set.Generation, Conditions: set.Status.Conditions,
		Replicas: int32(len(active)), ReadyReplicas: ready, AvailableReplicas: ready,
		FullyLabeledReplicas: count(active, func(pod *node) bool { return templateLabels.Matches(labels.Set(pod.labels)) }),
	}
	return s.report(ctx, subject, pods, set, &edited)
}

func (s *Simulator) createPods(ctx context.Context, pod *corev1.Pod, copies int) error {
	for range copies {
		if err := s.create(ctx, podKind, pod); err != nil {
			return err
		}
	}
	return nil
}

// leastValuedFirst orders pods for scaling down: those that are not ready, then the youngest.
func leastValuedFirst(pods []*node) []*node {
	slices.SortStableFunc(pods, func(a, b *node) int {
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
