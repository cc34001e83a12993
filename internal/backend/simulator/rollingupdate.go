package simulator

import (
	"context"
	"fmt"
	"math"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"
)

// scaled resolves a number or a percentage. One that does not parse has been refused by the server.
func scaled(amount *intstr.IntOrString, total int, roundUp bool) int {
	value, _ := intstr.GetScaledValueFromIntOrPercent(amount, total, roundUp)
	return value
}

// limits returns how many pods a rollout may have above its size, and how many it may lack.
func (r *rollout) limits() (surge, unavailable int) {
	update := r.deployment.Spec.Strategy.RollingUpdate
	if update == nil {
		return 0, 0
	}
	surge, unavailable = scaled(update.MaxSurge, int(r.replicas), true), scaled(update.MaxUnavailable, int(r.replicas), false)
	if surge == 0 && unavailable == 0 {
		unavailable = 1
	}
	return surge, unavailable
}

func availableIn(set *entry) int {
	return int(min(sizeOf(set), replicaSet(set).Status.AvailableReplicas))
}

// nextSize returns the size that the current ReplicaSet may have now.
func (r *rollout) nextSize() int32 {
	if !r.staged {
		return r.replicas
	}
	surge, _ := r.limits()
	room := int(r.replicas) + surge
	for _, set := range r.old {
		room -= int(sizeOf(set))
	}
	if r.current != nil {
		room = max(room, int(sizeOf(r.current)))
	}
	return int32(min(max(room, 0), int(r.replicas)))
}

// shrinkOld takes from one old ReplicaSet the pods that maxUnavailable can spare, first those that are not available.
func (s *Simulator) shrinkOld(ctx context.Context, r *rollout) error {
	_, unavailable := r.limits()
	spare := availableIn(r.current) - max(int(r.replicas)-unavailable, 0)
	for _, set := range r.old {
		spare += int(sizeOf(set))
	}
	if spare <= 0 {
		return nil
	}
	for _, set := range r.old {
		if size := int(sizeOf(set)); size > availableIn(set) {
			return s.resize(ctx, set, int32(max(availableIn(set), size-spare)))
		}
	}
	for _, set := range r.old {
		if size := int(sizeOf(set)); size > 0 {
			return s.resize(ctx, set, int32(max(size-spare, 0)))
		}
	}
	return nil
}

// Reasons of the condition Progressing.
const (
	rolloutComplete = "NewReplicaSetAvailable"
	rolloutTimedOut = "ProgressDeadlineExceeded"
)

// reportProgress sets the condition Progressing, whose lastUpdateTime is when the rollout last moved.
func (s *Simulator) reportProgress(r *rollout, status *appsv1.DeploymentStatus) {
	if r.deployment.Spec.Paused {
		setDeploymentCondition(status, appsv1.DeploymentProgressing, corev1.ConditionUnknown, "DeploymentPaused", "Deployment is paused")
		return
	}
	if r.current == nil {
		return
	}
	condition := func() *appsv1.DeploymentCondition {
		if i := slices.IndexFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentProgressing }); i >= 0 {
			return &status.Conditions[i]
		}
		return &appsv1.DeploymentCondition{}
	}
	say := func(what string) string { return fmt.Sprintf("ReplicaSet %q %s.", r.current.key.Name, what) }
	complete, timedOut, before := say("has successfully progressed"), say("has timed out progressing"), &r.deployment.Status
	moved := status.UpdatedReplicas > before.UpdatedReplicas || status.Replicas-status.UpdatedReplicas < before.Replicas-before.UpdatedReplicas ||
		status.ReadyReplicas > before.ReadyReplicas || status.AvailableReplicas > before.AvailableReplicas
	// A rollout that was complete stays so, whatever becomes of its pods.
	if status.Replicas == status.UpdatedReplicas &&
		(condition().Message == complete || status.Replicas == r.replicas && status.AvailableReplicas == r.replicas) {
		setDeploymentCondition(status, appsv1.DeploymentProgressing, corev1.ConditionTrue, rolloutComplete, complete)
		return
	}
	if condition().Message == timedOut && !moved {
		return
	}
	setDeploymentCondition(status, appsv1.DeploymentProgressing, corev1.ConditionTrue, "ReplicaSetUpdated", say("is progressing"))
	if moved {
		condition().LastUpdateTime = now()
	}
	if limit := ptr.Deref(r.deployment.Spec.ProgressDeadlineSeconds, math.MaxInt32); limit != math.MaxInt32 && s.reached(condition().LastUpdateTime.Add(seconds(limit))) {
		setDeploymentCondition(status, appsv1.DeploymentProgressing, corev1.ConditionFalse, rolloutTimedOut, timedOut)
	}
}

// reportReplicaFailure repeats the condition of the newest ReplicaSet whose pods are refused.
func reportReplicaFailure(status *appsv1.DeploymentStatus, sets []*entry) {
	for _, set := range slices.Backward(sets) {
		conditions := replicaSet(set).Status.Conditions
		if i := slices.IndexFunc(conditions, isReplicaFailure); i >= 0 {
			setDeploymentCondition(status, appsv1.DeploymentReplicaFailure, conditions[i].Status, conditions[i].Reason, conditions[i].Message)
			return
		}
	}
	status.Conditions = slices.DeleteFunc(status.Conditions, func(c appsv1.DeploymentCondition) bool { return c.Type == appsv1.DeploymentReplicaFailure })
}
