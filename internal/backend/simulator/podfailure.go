package simulator

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

// A kubelet waits this long before it restarts a container.
const (
	firstRestartWait   = 10 * time.Second
	longestRestartWait = 5 * time.Minute
)

type failingImage struct {
	pattern *regexp.Regexp
	failure scenario.PodFailure
}

// failureOf returns how a container fails, or "".
func (s *Simulator) failureOf(container corev1.Container) scenario.PodFailure {
	for _, failing := range s.failing {
		if failing.pattern.MatchString(container.Image) {
			return failing.failure
		}
	}
	return ""
}

func (s *Simulator) unschedulable(spec *corev1.PodSpec) bool {
	fails := func(container corev1.Container) bool { return s.failureOf(container) == scenario.PodUnschedulable }
	return len(s.failing) > 0 && (slices.ContainsFunc(spec.Containers, fails) || slices.ContainsFunc(spec.InitContainers, fails))
}

func (s *Simulator) reportUnschedulable(ctx context.Context, subject *entry) error {
	status := typed[corev1.Pod](subject).Status.DeepCopy()
	if len(status.Conditions) > 0 && status.Conditions[0].Reason == corev1.PodReasonUnschedulable {
		return nil
	}
	status.Conditions = []corev1.PodCondition{{
		Type: corev1.PodScheduled, Status: corev1.ConditionFalse, Reason: corev1.PodReasonUnschedulable,
		Message: "0/1 nodes are available: 1 Insufficient cpu.", LastTransitionTime: now(),
	}}
	return s.updatePodStatus(ctx, subject, status)
}

// failContainers turns the status of a pod that started well into what its images make of it, and
// reports whether any fails.
func (s *Simulator) failContainers(pod *corev1.Pod, status *corev1.PodStatus) (failed bool) {
	initialized := true
	for i, container := range pod.Spec.InitContainers {
		if result := &status.InitContainerStatuses[i]; !initialized {
			awaitInitialization(result)
		} else if s.failContainer(pod, container, result) {
			failed, initialized = true, isSidecar(container) && result.State.Running != nil
		}
	}
	for i, container := range pod.Spec.Containers {
		if result := &status.ContainerStatuses[i]; !initialized {
			awaitInitialization(result)
		} else if s.failContainer(pod, container, result) {
			failed = true
		}
	}
	if !failed {
		return false
	}
	exited := func(c corev1.ContainerStatus) bool {
		return c.State.Terminated != nil && c.State.Terminated.ExitCode != 0
	}
	neverRan := func(c corev1.ContainerStatus) bool {
		return c.State.Waiting != nil && c.LastTerminationState.Terminated == nil
	}
	runs := func(c corev1.ContainerStatus) bool { return c.State.Terminated == nil }
	reason := "ContainersNotReady"
	switch {
	case slices.ContainsFunc(status.InitContainerStatuses, exited), !slices.ContainsFunc(status.ContainerStatuses, runs) && slices.ContainsFunc(status.ContainerStatuses, exited):
		status.Phase, reason = corev1.PodFailed, "PodFailed"
	case slices.ContainsFunc(status.ContainerStatuses, neverRan):
		status.Phase = corev1.PodPending
	default:
		status.Phase = corev1.PodRunning
	}
	if initialized {
		setPodCondition(status, corev1.PodInitialized, true, "")
	} else {
		setPodCondition(status, corev1.PodInitialized, false, "ContainersNotInitialized")
	}
	setPodCondition(status, corev1.PodReadyToStartContainers, status.Phase != corev1.PodFailed, "")
	setPodCondition(status, corev1.PodReady, false, reason)
	setPodCondition(status, corev1.ContainersReady, false, reason)
	return true
}

func awaitInitialization(result *corev1.ContainerStatus) {
	result.Ready, result.Started = false, new(false)
	result.State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "PodInitializing"}}
}

func (s *Simulator) failContainer(pod *corev1.Pod, container corev1.Container, result *corev1.ContainerStatus) bool {
	switch s.failureOf(container) {
	case scenario.PodCannotPull:
		result.Started, result.State = new(false), corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
			Reason: string(scenario.PodCannotPull), Message: fmt.Sprintf("Back-off pulling image %q", container.Image),
		}}
	case scenario.PodNotReady:
		*result = containerStatus(container, false)
	case scenario.PodCrashes, scenario.PodErrs:
		if result.Started = new(false); pod.Spec.RestartPolicy == corev1.RestartPolicyNever && !isSidecar(container) {
			result.State = exitState(1)
		} else {
			// The first restart comes with no wait.
			crashAgain(pod, result)
		}
	default:
		return false
	}
	result.Ready = false
	return true
}

func restartWait(result *corev1.ContainerStatus) time.Duration {
	return backOff(int(result.RestartCount), firstRestartWait, longestRestartWait)
}

func crashAgain(pod *corev1.Pod, result *corev1.ContainerStatus) {
	result.RestartCount++
	result.LastTerminationState, result.State = exitState(1), corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{
		Reason:  string(scenario.PodCrashes),
		Message: fmt.Sprintf("back-off %v restarting failed container=%s pod=%s_%s(%s)", restartWait(result), result.Name, pod.Name, pod.Namespace, pod.UID),
	}}
}

// restartContainers counts another crash of each container whose back-off is over.
func (s *Simulator) restartContainers(ctx context.Context, subject *entry) error {
	pod := typed[corev1.Pod](subject)
	status, restarted := pod.Status.DeepCopy(), false
	for _, results := range [][]corev1.ContainerStatus{status.InitContainerStatuses, status.ContainerStatuses} {
		for i := range results {
			result := &results[i]
			waiting, last := result.State.Waiting, result.LastTerminationState.Terminated
			if waiting != nil && waiting.Reason == string(scenario.PodCrashes) && last != nil &&
				s.options.mayRepeat(int(result.RestartCount)) && s.reached(last.FinishedAt.Add(restartWait(result))) {
				crashAgain(pod, result)
				restarted = true
			}
		}
	}
	if !restarted {
		return nil
	}
	return s.updatePodStatus(ctx, subject, status)
}
