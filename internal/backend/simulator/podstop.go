package simulator

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// stopPod ends the grace period of a deleted pod. If a finalizer keeps the pod, its status shows that it has stopped.
func (s *Simulator) stopPod(ctx context.Context, subject *entry) error {
	pod := typed[corev1.Pod](subject)
	graceful := ptr.Deref(pod.DeletionGracePeriodSeconds, 0) > 0
	if graceful && podPhase(subject) == corev1.PodRunning && s.delayedUntil(pod.DeletionTimestamp.Time) {
		return nil
	}
	held := slices.ContainsFunc(subject.finalizers, func(name string) bool {
		return name != metav1.FinalizerDeleteDependents && name != metav1.FinalizerOrphanDependents
	})
	switch {
	case held && pod.Spec.NodeName != "" && !podFinished(subject) && !s.options.ManualWorkloads && !s.options.DeletionsOnly:
		// A server shuts down cleanly. A task, or a pod that never worked, is cut short.
		if ofJob(subject) || !conditionIsTrue(pod.Status.Conditions, corev1.ContainersReady) {
			return s.updatePodStatus(ctx, subject, endedStatus(pod, terminatedExitCode))
		}
		return s.updatePodStatus(ctx, subject, endedStatus(pod, 0))
	case graceful:
		return s.delete(ctx, subject, "")
	}
	return nil
}

// terminatedExitCode is that of a process that SIGTERM ends.
const terminatedExitCode = 143

// endedStatus returns the status of a pod once the containers that still run have exited.
func endedStatus(pod *corev1.Pod, exitCode int32) *corev1.PodStatus {
	status, reason := pod.Status.DeepCopy(), "PodCompleted"
	if status.Phase = corev1.PodSucceeded; exitCode != 0 {
		status.Phase, reason = corev1.PodFailed, "PodFailed"
	}
	for _, results := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range results {
			if result, running := &results[i], results[i].State.Running; running != nil {
				result.Ready, result.Started, result.State = false, new(false), exitState(exitCode)
				result.State.Terminated.StartedAt = running.StartedAt
			}
		}
	}
	setPodCondition(status, corev1.PodReadyToStartContainers, false, "")
	setPodCondition(status, corev1.PodReady, false, reason)
	setPodCondition(status, corev1.ContainersReady, false, reason)
	return status
}

func exitState(code int32) corev1.ContainerState {
	reason := "Completed"
	if code != 0 {
		reason = "Error"
	}
	return corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: code, Reason: reason, StartedAt: now(), FinishedAt: now()}}
}
