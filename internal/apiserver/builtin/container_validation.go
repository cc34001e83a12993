package builtin

import (
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) containers(at *field.Path, spec *corev1.PodSpec, volumes map[string]bool) {
	if len(spec.Containers) == 0 {
		p.required(at.Child("containers"), "")
	}
	names, hostPorts := map[string]bool{}, map[string]bool{}
	for i := range spec.Containers {
		container, at := &spec.Containers[i], at.Child("containers").Index(i)
		p.container(at, container, volumes)
		p.unique(at.Child("name"), container.Name, names)
		p.probes(at, container)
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
		p.container(at, container, volumes)
		p.unique(at.Child("name"), container.Name, names)
		if valueOf(container.RestartPolicy) == corev1.ContainerRestartPolicyAlways {
			p.probes(at, container)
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
		p.container(at, container, volumes)
		p.unique(at.Child("name"), container.Name, names)
	}
}

func (p *problems) container(at *field.Path, container *corev1.Container, volumes map[string]bool) {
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
	p.mounts(at.Child("volumeMounts"), container.VolumeMounts, volumes)
	oneOf(p, at.Child("imagePullPolicy"), container.ImagePullPolicy, corev1.PullAlways, corev1.PullIfNotPresent, corev1.PullNever)
	p.resources(at.Child("resources"), container.Resources)
	if security := container.SecurityContext; security != nil {
		at := at.Child("securityContext")
		p.identity(at.Child("runAsUser"), security.RunAsUser)
		p.identity(at.Child("runAsGroup"), security.RunAsGroup)
		if valueOf(security.Privileged) && security.AllowPrivilegeEscalation != nil && !*security.AllowPrivilegeEscalation {
			p.invalid(at, security, "cannot set `allowPrivilegeEscalation` to false and `privileged` to true")
		}
	}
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

const severalSources = "may not have more than one field specified at a time"

func (p *problems) variable(at *field.Path, variable corev1.EnvVar) {
	p.format(at.Child("name"), variable.Name, validation.IsRelaxedEnvVarName)
	from := variable.ValueFrom
	if from == nil {
		return
	}
	at = at.Child("valueFrom")
	if from.FieldRef != nil {
		p.podField(at.Child("fieldRef", "fieldPath"), from.FieldRef.FieldPath)
	}
	if from.ConfigMapKeyRef != nil {
		p.keyReference(at.Child("configMapKeyRef"), from.ConfigMapKeyRef.Name, from.ConfigMapKeyRef.Key)
	}
	if from.SecretKeyRef != nil {
		p.keyReference(at.Child("secretKeyRef"), from.SecretKeyRef.Name, from.SecretKeyRef.Key)
	}
	switch sources := len(givenFields(from)); {
	case sources == 0:
		p.invalid(at, "", "must specify one of: `fieldRef`, `resourceFieldRef`, `configMapKeyRef`, `secretKeyRef` or `fileKeyRef`")
	case variable.Value != "":
		p.invalid(at, "", "may not be specified when `value` is not empty")
	case sources > 1:
		p.invalid(at, "", severalSources)
	}
}

func (p *problems) podField(at *field.Path, path string) {
	offered := []string{
		"metadata.name", "metadata.namespace", "metadata.uid", "spec.nodeName", "spec.serviceAccountName",
		"status.hostIP", "status.hostIPs", "status.podIP", "status.podIPs",
	}
	withheld := []string{"metadata.annotations", "metadata.labels", "spec.restartPolicy", "spec.schedulerName", "status.phase"}
	switch {
	case !p.present(at, path), path == "spec.host":
	case strings.HasPrefix(path, "metadata.labels['"), strings.HasPrefix(path, "metadata.annotations['"):
	case slices.Contains(offered, path), slices.Contains(withheld, path):
		oneOf(p, at, path, offered...)
	default:
		p.invalid(at, path, "error converting fieldPath: field label not supported: "+path)
	}
}

func (p *problems) keyReference(at *field.Path, name, key string) {
	p.invalid(at.Child("name"), name, validation.IsDNS1123Subdomain(name)...)
	p.format(at.Child("key"), key, validation.IsConfigMapKey)
}

func (p *problems) variableSource(list *field.Path, index int, source corev1.EnvFromSource) {
	if source.ConfigMapRef != nil {
		p.format(list.Index(index).Child("configMapRef", "name"), source.ConfigMapRef.Name, validation.IsDNS1123Subdomain)
	}
	if source.SecretRef != nil {
		p.format(list.Index(index).Child("secretRef", "name"), source.SecretRef.Name, validation.IsDNS1123Subdomain)
	}
	switch len(givenFields(&source)) {
	case 0:
		p.invalid(list, "", "must specify one of: `configMapRef` or `secretRef`")
	case 2:
		p.invalid(list, "", severalSources)
	}
}

func (p *problems) mounts(list *field.Path, mounts []corev1.VolumeMount, volumes map[string]bool) {
	paths := map[string]bool{}
	for i, mount := range mounts {
		at := list.Index(i)
		p.present(at.Child("name"), mount.Name)
		if !volumes[mount.Name] {
			p.add(field.NotFound(at.Child("name"), mount.Name))
		}
		p.present(at.Child("mountPath"), mount.MountPath)
		if paths[mount.MountPath] {
			p.invalid(at.Child("mountPath"), mount.MountPath, "must be unique")
		}
		paths[mount.MountPath] = true
		p.optionalFormat(list.Child("subPath"), mount.SubPath, descendingPathFaults)
	}
}

func (p *problems) resources(at *field.Path, resources corev1.ResourceRequirements) {
	p.containerResources(at.Child("limits"), resources.Limits)
	p.containerResources(at.Child("requests"), resources.Requests)
	for _, name := range sortedKeys(resources.Requests) {
		request := resources.Requests[name]
		limit, limited := resources.Limits[name]
		exact := strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix) ||
			strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
		switch {
		case exact && !limited:
			p.required(at.Child("limits"), "Limit must be set for non overcommitable resources")
		case exact && request.Cmp(limit) != 0:
			p.invalid(at.Child("requests"), request.String(), fmt.Sprintf("must be equal to %s limit of %s", name, &limit))
		case limited && request.Cmp(limit) > 0:
			p.invalid(at.Child("requests"), request.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, &limit))
		}
	}
}

func (p *problems) containerResources(at *field.Path, list corev1.ResourceList) {
	for _, name := range sortedKeys(list) {
		at := at.Key(string(name))
		switch {
		case name == corev1.ResourceCPU, name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage:
		case strings.Contains(string(name), "/"), strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix):
			p.invalid(at, name, content.IsLabelKey(string(name))...)
		case name == corev1.ResourceStorage:
			p.invalid(at, name, "must be a standard resource for containers")
		default:
			p.invalid(at, name, "must be a standard resource type or fully qualified", "must be a standard resource for containers")
		}
		if quantity := list[name]; quantity.Sign() < 0 {
			p.invalid(at, quantity.String(), "must be greater than or equal to 0")
		}
	}
}

func (p *problems) probes(at *field.Path, container *corev1.Container) {
	hooks := valueOf(container.Lifecycle)
	if hooks.PostStart != nil {
		p.handler(at.Child("lifecycle", "postStart"), givenFields(hooks.PostStart))
	}
	if hooks.PreStop != nil {
		p.handler(at.Child("lifecycle", "preStop"), givenFields(hooks.PreStop))
	}
	p.probe(at.Child("livenessProbe"), container.LivenessProbe, true)
	p.probe(at.Child("readinessProbe"), container.ReadinessProbe, false)
	p.probe(at.Child("startupProbe"), container.StartupProbe, true)
}

func (p *problems) handler(at *field.Path, given []string) {
	if len(given) == 0 {
		p.required(at, "must specify a handler type")
		return
	}
	for _, name := range given[1:] {
		p.forbidden(at.Child(name), "may not specify more than 1 handler type")
	}
}

func (p *problems) probe(at *field.Path, probe *corev1.Probe, succeedsOnce bool) {
	if probe == nil {
		return
	}
	switch {
	case probe.Exec != nil:
		if len(probe.Exec.Command) == 0 {
			p.required(at.Child("exec", "command"), "")
		}
	case probe.HTTPGet != nil:
		p.portOrName(at.Child("httpGet", "port"), probe.HTTPGet.Port)
		oneOf(p, at.Child("httpGet", "scheme"), probe.HTTPGet.Scheme, corev1.URISchemeHTTP, corev1.URISchemeHTTPS)
	case probe.TCPSocket != nil:
		p.portOrName(at.Child("tcpSocket", "port"), probe.TCPSocket.Port)
	case probe.GRPC != nil:
		p.port(at.Child("grpc", "port"), probe.GRPC.Port)
	}
	p.handler(at, givenFields(&probe.ProbeHandler))
	p.nonNegative(at, counts{
		"initialDelaySeconds": &probe.InitialDelaySeconds, "timeoutSeconds": &probe.TimeoutSeconds, "periodSeconds": &probe.PeriodSeconds,
		"successThreshold": &probe.SuccessThreshold, "failureThreshold": &probe.FailureThreshold,
	})
	if succeedsOnce && probe.SuccessThreshold != 1 {
		p.invalid(at.Child("successThreshold"), probe.SuccessThreshold, "must be 1")
	}
}
