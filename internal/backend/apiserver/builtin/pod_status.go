package builtin

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
)

// preparePodStatus keeps what a writer that knows no better would clear.
func preparePodStatus(pod, old *corev1.Pod) {
	pod.OwnerReferences = old.OwnerReferences
	orValue(&pod.Status.QOSClass, old.Status.QOSClass)
	orValue(&pod.Status.ObservedGeneration, old.Status.ObservedGeneration)
	for i := range pod.Status.Conditions {
		for j := range old.Status.Conditions {
			if condition, was := &pod.Status.Conditions[i], &old.Status.Conditions[j]; condition.Type == was.Type {
				orValue(&condition.ObservedGeneration, was.ObservedGeneration)
			}
		}
	}
}

func (p *problems) podStatus(pod, old *corev1.Pod) {
	status := &pod.Status
	for i, condition := range status.Conditions {
		p.labelName(statusPath.Child("conditions").Index(i).Child("Type"), string(condition.Type))
	}
	if nominated := status.NominatedNodeName; nominated != "" && nominated != old.Status.NominatedNodeName && old.Spec.NodeName != "" {
		p.forbidden(statusPath.Child("nominatedNodeName"), "may not be set on pods that are already bound to a node")
	}
	p.observedGeneration(status.ObservedGeneration)
	if status.QOSClass != old.Status.QOSClass {
		p.immutable(statusPath.Child("qosClass"), status.QOSClass, old.Status.QOSClass)
	}
	p.restarts("containerStatuses", status.ContainerStatuses, old.Status.ContainerStatuses, &pod.Spec)
	p.restarts("initContainerStatuses", status.InitContainerStatuses, old.Status.InitContainerStatuses, &pod.Spec)
	for i, address := range status.PodIPs {
		p.address(statusPath.Child("podIPs").Index(i), address.IP)
	}
	for i, address := range status.HostIPs {
		if i == 0 && address.IP != status.HostIP {
			p.invalid(statusPath.Child("hostIPs").Index(0).Child("ip"), address.IP, "must be equal to `hostIP`")
		}
		p.address(statusPath.Child("hostIPs").Index(i), address.IP)
	}
}

// restarts refuses to bring back a container that its restart policy has let end.
func (p *problems) restarts(list string, statuses, old []corev1.ContainerStatus, pod *corev1.PodSpec) {
	for i := range old {
		name, ended := old[i].Name, old[i].State.Terminated
		if ended == nil || mayRestart(pod, name, ended.ExitCode) {
			continue
		}
		if slices.ContainsFunc(statuses, func(status corev1.ContainerStatus) bool { return status.Name == name && status.State.Terminated == nil }) {
			p.forbidden(statusPath.Child(list).Index(i).Child("state"), "may not be transitioned to non-terminated state")
		}
	}
}

func mayRestart(pod *corev1.PodSpec, name string, exitCode int32) bool {
	policy := pod.RestartPolicy
	for _, container := range containersOf(pod) {
		if len(container.RestartPolicyRules) > 0 {
			return true // Such rules are not evaluated.
		}
		if container.Name == name && container.RestartPolicy != nil {
			policy = corev1.RestartPolicy(*container.RestartPolicy)
		}
	}
	return policy == corev1.RestartPolicyAlways || policy == corev1.RestartPolicyOnFailure && exitCode != 0
}
