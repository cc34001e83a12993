package builtin

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) containers(at *field.Path, spec *corev1.PodSpec, volumes volumeSources) {
	if len(spec.Containers) == 0 {
		p.required(at.Child("containers"), "")
	}
	names, hostPorts := map[string]bool{}, map[string]bool{}
	for i := range spec.Containers {
		container, at := &spec.Containers[i], at.Child("containers").Index(i)
		p.container(at, container, spec, volumes)
		p.unique(at.Child("name"), container.Name, names)
		p.probes(at, container, spec)
		for j, port := range container.Ports {
			if port.HostPort == 0 {
				continue
			}
			at := at.Child("ports").Index(j).Child("hostPort")
			p.unique(at, fmt.Sprintf("%s/%s/%d", port.Protocol, port.HostIP, port.HostPort), hostPorts)
			if spec.HostNetwork && port.HostPort != port.ContainerPort {
				p.invalid(at, port.HostPort, "must match `containerPort` when `hostNetwork` is true")
			}
		}
	}
	for i := range spec.InitContainers {
		container, at := &spec.InitContainers[i], at.Child("initContainers").Index(i)
		p.container(at, container, spec, volumes)
		p.unique(at.Child("name"), container.Name, names)
		if valueOf(container.RestartPolicy) == corev1.ContainerRestartPolicyAlways {
			p.probes(at, container, spec)
			continue
		}
		for _, name := range givenFields(container) {
			if name == "lifecycle" || strings.HasSuffix(name, "Probe") {
				p.forbidden(at.Child(name), "may not be set for init containers without restartPolicy=Always")
			}
		}
	}
	for i := range spec.EphemeralContainers {
		container, at := (*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon), at.Child("ephemeralContainers").Index(i)
		p.ephemeralContainer(at, &spec.EphemeralContainers[i], spec)
		p.container(at, container, spec, volumes)
		p.unique(at.Child("name"), container.Name, names)
	}
}

func (p *problems) container(at *field.Path, container *corev1.Container, pod *corev1.PodSpec, volumes volumeSources) {
	p.format(at.Child("name"), container.Name, validation.IsDNS1123Label)
	p.present(at.Child("image"), container.Image)
	oneOf(p, at.Child("terminationMessagePolicy"), container.TerminationMessagePolicy,
		corev1.TerminationMessageReadFile, corev1.TerminationMessageFallbackToLogsOnError)
	p.containerPorts(at.Child("ports"), container.Ports)
	for i, variable := range container.Env {
		p.variable(at.Child("env").Index(i), variable)
	}
	for i, source := range container.EnvFrom {
		p.variableSource(at.Child("envFrom"), i, source)
	}
	p.mounts(at.Child("volumeMounts"), container, volumes)
	for i, device := range container.VolumeDevices {
		p.device(at.Child("volumeDevices").Index(i), device, volumes)
	}
	oneOf(p, at.Child("imagePullPolicy"), container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	p.resources(at.Child("resources"), container.Resources)
	for _, policy := range container.ResizePolicy {
		at := at.Child("resizePolicy")
		requiredOneOf(p, at, policy.ResourceName, corev1.ResourceCPU, corev1.ResourceMemory)
		requiredOneOf(p, at, policy.RestartPolicy, corev1.NotRequired, corev1.RestartContainer)
		if pod.RestartPolicy == corev1.RestartPolicyNever && policy.RestartPolicy != corev1.NotRequired {
			p.invalid(at, policy.RestartPolicy, "must be 'NotRequired' when pod `restartPolicy` is 'Never'")
		}
	}
	optionalOneOf(p, at, "restartPolicy", container.RestartPolicy, "Always", "Never", "OnFailure")
	if container.RestartPolicy == nil && len(container.RestartPolicyRules) > 0 {
		p.required(at.Child("restartPolicy"), "must specify restartPolicy when restart rules are used")
	}
	if container.SecurityContext != nil {
		p.containerSecurity(at.Child("securityContext"), container.SecurityContext, pod)
	}
}

// ephemeralContainer checks what sets it apart: it takes no part in the pod's own work.
func (p *problems) ephemeralContainer(at *field.Path, container *corev1.EphemeralContainer, pod *corev1.PodSpec) {
	target := container.TargetContainerName
	if target != "" && !hasContainer(pod, target) {
		p.add(field.NotFound(at.Child("targetContainerName"), target))
	}
	p.forbidGiven(at, "cannot be set for an Ephemeral Container", map[string]bool{
		"ports": len(container.Ports) > 0, "resources": len(container.Resources.Limits)+len(container.Resources.Requests) > 0,
		"lifecycle": container.Lifecycle != nil, "livenessProbe": container.LivenessProbe != nil,
		"readinessProbe": container.ReadinessProbe != nil, "startupProbe": container.StartupProbe != nil,
	})
}

func hasContainer(pod *corev1.PodSpec, name string) bool {
	return slices.ContainsFunc(containersOf(pod), func(container *corev1.Container) bool { return container.Name == name })
}

func (p *problems) protocol(at *field.Path, protocol corev1.Protocol) {
	oneOf(p, at, protocol, corev1.ProtocolSCTP, corev1.ProtocolTCP, corev1.ProtocolUDP)
}

func (p *problems) containerPorts(at *field.Path, ports []corev1.ContainerPort) {
	names := map[string]bool{}
	for i, port := range ports {
		at := at.Index(i)
		p.optionalFormat(at.Child("name"), port.Name, validation.IsValidPortName)
		p.unique(at.Child("name"), port.Name, names)
		if port.ContainerPort == 0 {
			p.required(at.Child("containerPort"), "")
		} else {
			p.port(at.Child("containerPort"), port.ContainerPort)
		}
		if port.HostPort != 0 {
			p.port(at.Child("hostPort"), port.HostPort)
		}
		p.protocol(at.Child("protocol"), port.Protocol)
	}
}
