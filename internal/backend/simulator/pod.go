package simulator

import (
	"context"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/utils/ptr"

	"github.com/rehearse/rehearse/internal/base/kube"
)

var (
	podKind       = schema.GroupKind{Kind: "Pod"}
	podController = controller{kind: podKind, reconcile: (*Simulator).reconcilePod, handlesDeletion: true}
)

// With Delays, a pod takes podStartTime to start, and a Job's pod then runs for jobRunTime.
const (
	podStartTime = 2 * time.Second
	jobRunTime   = 5 * time.Second
)

// podCourse is what a pod that has started does next.
type podCourse int

const (
	staysAsItIs podCourse = iota
	succeeds
	keepsFailing
)

func podPhase(pod *entry) corev1.PodPhase { return typed[corev1.Pod](pod).Status.Phase }

func podFinished(pod *entry) bool {
	return podPhase(pod) == corev1.PodSucceeded || podPhase(pod) == corev1.PodFailed
}

func podActive(pod *entry) bool { return !pod.terminating() && !podFinished(pod) }

func podReady(pod *entry) bool {
	return podActive(pod) && conditionIsTrue(typed[corev1.Pod](pod).Status.Conditions, corev1.PodReady)
}

// podStarted reports whether a kubelet, or someone in its place, has written the pod's status.
func podStarted(pod *entry) bool {
	status := &typed[corev1.Pod](pod).Status
	return status.Phase != corev1.PodPending && status.Phase != "" || len(status.ContainerStatuses) > 0 ||
		slices.ContainsFunc(status.Conditions, func(condition corev1.PodCondition) bool { return condition.Type == corev1.PodReady })
}

func conditionIsTrue(conditions []corev1.PodCondition, wanted corev1.PodConditionType) bool {
	return slices.ContainsFunc(conditions, func(condition corev1.PodCondition) bool {
		return condition.Type == wanted && condition.Status == corev1.ConditionTrue
	})
}

// podAvailable reports whether a pod has been ready for long enough.
func (s *Simulator) podAvailable(pod *entry, minReadySeconds int32) bool {
	return podReady(pod) && (minReadySeconds == 0 || !slices.ContainsFunc(typed[corev1.Pod](pod).Status.Conditions, func(c corev1.PodCondition) bool {
		return c.Type == corev1.PodReady && s.delayedUntil(c.LastTransitionTime.Add(seconds(minReadySeconds)))
	}))
}

func (s *Simulator) countAvailable(pods []*entry, minReadySeconds int32) int32 {
	return count(pods, func(pod *entry) bool { return s.podAvailable(pod, minReadySeconds) })
}

func ofJob(pod *entry) bool {
	owner := pod.controller()
	return owner.Kind == jobKind.Kind && owner.APIVersion == "batch/v1"
}

// reconcilePod acts as the scheduler and the kubelet. It starts a pod once, so a status that someone else
// writes, such as a crash loop, stays.
func (s *Simulator) reconcilePod(ctx context.Context, subject *entry) error {
	pod := typed[corev1.Pod](subject)
	switch {
	case subject.deleting:
		return s.stopPod(ctx, subject)
	case subject.deleteSent, s.options.ManualWorkloads, len(pod.Spec.SchedulingGates) > 0, podFinished(subject):
		return nil
	case podStarted(subject):
		return s.followPod(ctx, subject)
	case pod.Spec.NodeName == "" && s.unschedulable(&pod.Spec):
		return s.reportUnschedulable(ctx, subject)
	case pod.Spec.NodeName == "":
		return s.schedule(ctx, subject)
	case s.delayedUntil(pod.CreationTimestamp.Add(podStartTime)):
		return nil
	}
	status := s.startedStatus(pod, ofJob(subject))
	switch {
	case len(s.failing) > 0 && s.failContainers(pod, status):
		subject.course = keepsFailing
	case ofJob(subject) && s.options.Delays:
		status, subject.course = s.startedStatus(pod, false), succeeds
	}
	return s.updatePodStatus(ctx, subject, status)
}

// followPod does what is left to do for a pod that has started.
func (s *Simulator) followPod(ctx context.Context, subject *entry) error {
	pod := typed[corev1.Pod](subject)
	if limit, started := pod.Spec.ActiveDeadlineSeconds, pod.Status.StartTime; limit != nil && started != nil && s.reached(started.Add(seconds(*limit))) {
		status := endedStatus(pod, terminatedExitCode)
		status.Reason, status.Message = "DeadlineExceeded", "Pod was active on the node longer than the specified deadline"
		return s.updatePodStatus(ctx, subject, status)
	}
	switch {
	case subject.course == keepsFailing:
		return s.restartContainers(ctx, subject)
	case subject.course == succeeds && pod.Status.StartTime != nil && !s.delayedUntil(pod.Status.StartTime.Add(jobRunTime)):
		return s.updatePodStatus(ctx, subject, endedStatus(pod, 0))
	}
	return s.followReadinessGates(ctx, subject)
}

func isSidecar(container corev1.Container) bool {
	return ptr.Deref(container.RestartPolicy, "") == corev1.ContainerRestartPolicyAlways
}

func (s *Simulator) updatePodStatus(ctx context.Context, subject *entry, status *corev1.PodStatus) error {
	edited := *typed[corev1.Pod](subject)
	edited.Status = *status
	return s.update(ctx, subject, &edited, "status")
}

func (s *Simulator) schedule(ctx context.Context, pod *entry) error {
	binding := &kube.Object{Object: fields{
		"apiVersion": "v1", "kind": "Binding",
		"metadata": fields{"namespace": pod.key.Namespace, "name": pod.key.Name, "uid": string(pod.uid)},
		"target":   fields{"kind": nodeKind.Kind, "name": nodeName},
	}}
	return s.send(pod.key, func(resource kube.Resource) (*kube.Object, error) {
		resource.Plural += "/" + pod.key.Name + "/binding"
		_, err := s.client.Create(ctx, resource, binding)
		return nil, err
	})
}

// startedStatus returns the status of a pod that is up, or that has run to a successful end.
func (s *Simulator) startedStatus(pod *corev1.Pod, completed bool) *corev1.PodStatus {
	started, address := now(), nodeAddress
	if !pod.Spec.HostNetwork {
		address = s.allocateAddress()
	}
	status := pod.Status.DeepCopy()
	status.Phase, status.StartTime, status.ObservedGeneration = corev1.PodRunning, &started, pod.Generation
	status.HostIP, status.HostIPs = nodeAddress, []corev1.HostIP{{IP: nodeAddress}}
	status.PodIP, status.PodIPs = address, []corev1.PodIP{{IP: address}}
	for _, container := range pod.Spec.InitContainers {
		sidecar := isSidecar(container)
		result := containerStatus(container, completed || !sidecar)
		result.Ready = !sidecar || !completed
		status.InitContainerStatuses = append(status.InitContainerStatuses, result)
	}
	for _, container := range pod.Spec.Containers {
		status.ContainerStatuses = append(status.ContainerStatuses, containerStatus(container, completed))
	}
	reason := ""
	if completed {
		status.Phase, reason = corev1.PodSucceeded, "PodCompleted"
	}
	setPodCondition(status, corev1.PodReadyToStartContainers, !completed, "")
	setPodCondition(status, corev1.PodInitialized, true, reason)
	setPodCondition(status, corev1.PodReady, !completed, reason)
	setPodCondition(status, corev1.ContainersReady, !completed, reason)
	setPodCondition(status, corev1.PodScheduled, true, "")
	if !completed && !gatesOpen(pod) {
		setPodCondition(status, corev1.PodReady, false, gatesClosedReason)
	}
	return status
}

func (s *Simulator) allocateAddress() string {
	const usablePerBlock = 250
	block, host := s.addresses/usablePerBlock, s.addresses%usablePerBlock
	s.addresses++
	return netip.AddrFrom4([4]byte{10, 244 + byte(block>>8), byte(block), 2 + byte(host)}).String()
}

func containerStatus(container corev1.Container, exited bool) corev1.ContainerStatus {
	status := corev1.ContainerStatus{Name: container.Name, Image: container.Image, Ready: !exited, Started: new(!exited)}
	if exited {
		status.State = exitState(0)
	} else {
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: now()}
	}
	return status
}

func conditionStatus(isTrue bool) corev1.ConditionStatus {
	if isTrue {
		return corev1.ConditionTrue
	}
	return corev1.ConditionFalse
}

func setPodCondition(status *corev1.PodStatus, name corev1.PodConditionType, isTrue bool, reason string) {
	condition := corev1.PodCondition{Type: name, Status: conditionStatus(isTrue), Reason: reason, LastTransitionTime: now()}
	if i := slices.IndexFunc(status.Conditions, func(old corev1.PodCondition) bool { return old.Type == name }); i >= 0 {
		status.Conditions[i] = condition
	} else {
		status.Conditions = append(status.Conditions, condition)
	}
}

const gatesClosedReason = "ReadinessGatesNotReady"

func gatesOpen(pod *corev1.Pod) bool {
	return !slices.ContainsFunc(pod.Spec.ReadinessGates, func(gate corev1.PodReadinessGate) bool {
		return !conditionIsTrue(pod.Status.Conditions, gate.ConditionType)
	})
}

func (s *Simulator) followReadinessGates(ctx context.Context, subject *entry) error {
	pod := typed[corev1.Pod](subject)
	open := gatesOpen(pod)
	if len(pod.Spec.ReadinessGates) == 0 || !conditionIsTrue(pod.Status.Conditions, corev1.ContainersReady) || open == podReady(subject) {
		return nil
	}
	status, reason := pod.Status.DeepCopy(), gatesClosedReason
	if open {
		reason = ""
	}
	setPodCondition(status, corev1.PodReady, open, reason)
	return s.updatePodStatus(ctx, subject, status)
}
