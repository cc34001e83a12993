package builtin

import (
	"iter"
	"regexp"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// defaultPodSpec fills in what pods and pod templates have in common.
func defaultPodSpec(spec *corev1.PodSpec) {
	orValue(&spec.ServiceAccountName, spec.DeprecatedServiceAccount) //nolint:staticcheck // the server keeps the old name in step
	spec.DeprecatedServiceAccount = spec.ServiceAccountName          //nolint:staticcheck // as above
	orValue(&spec.DNSPolicy, corev1.DNSClusterFirst)
	orValue(&spec.RestartPolicy, corev1.RestartPolicyAlways)
	orValue(&spec.SchedulerName, corev1.DefaultSchedulerName)
	orDefault(&spec.SecurityContext, corev1.PodSecurityContext{})
	orDefault(&spec.TerminationGracePeriodSeconds, corev1.DefaultTerminationGracePeriodSeconds)
	roundToMillis(spec.Overhead)
	spec.SchedulingGroup, spec.EvictionResponders = nil, nil // Their features are off by default.
	for _, container := range containersOf(spec) {
		defaultContainer(container)
	}
	for i := range spec.EphemeralContainers {
		defaultContainer((*corev1.Container)(&spec.EphemeralContainers[i].EphemeralContainerCommon))
	}
	for i := range spec.Volumes {
		defaultVolume(&spec.Volumes[i].VolumeSource)
	}
}

// containersOf returns the init containers and then the others.
func containersOf(spec *corev1.PodSpec) []*corev1.Container {
	all := make([]*corev1.Container, 0, len(spec.InitContainers)+len(spec.Containers))
	for _, list := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
		for i := range list {
			all = append(all, &list[i])
		}
	}
	return all
}

// containersAt yields the same containers with their paths.
func containersAt(at *field.Path, spec *corev1.PodSpec) iter.Seq2[*field.Path, *corev1.Container] {
	return func(yield func(*field.Path, *corev1.Container) bool) {
		for i, list := range [...][]corev1.Container{spec.InitContainers, spec.Containers} {
			for j := range list {
				if !yield(at.Child([...]string{"initContainers", "containers"}[i]).Index(j), &list[j]) {
					return
				}
			}
		}
	}
}

func defaultContainer(container *corev1.Container) {
	if container.ImagePullPolicy == "" {
		container.ImagePullPolicy = pullPolicyFor(container.Image)
	}
	orValue(&container.TerminationMessagePath, corev1.TerminationMessagePathDefault)
	orValue(&container.TerminationMessagePolicy, corev1.TerminationMessageReadFile)
	roundToMillis(container.Resources.Limits, container.Resources.Requests)
	for i := range container.Ports {
		orValue(&container.Ports[i].Protocol, corev1.ProtocolTCP)
	}
	for _, variable := range container.Env {
		if from := variable.ValueFrom; from != nil {
			defaultFieldRef(from.FieldRef)
			if from.FileKeyRef != nil {
				orDefault(&from.FileKeyRef.Optional, false)
			}
		}
	}
	for _, probe := range [...]*corev1.Probe{container.LivenessProbe, container.ReadinessProbe, container.StartupProbe} {
		if probe != nil {
			defaultProbe(probe)
		}
	}
	if hooks := container.Lifecycle; hooks != nil {
		if hooks.StopSignal != nil && hooks.PostStart == nil && hooks.PreStop == nil {
			container.Lifecycle = nil
		}
		hooks.StopSignal = nil // Its feature is off by default.
		defaultHTTPGet(valueOf(hooks.PostStart).HTTPGet)
		defaultHTTPGet(valueOf(hooks.PreStop).HTTPGet)
	}
}

// repositoryName matches an image reference with no tag or digest. Only its host may have capitals.
var repositoryName = regexp.MustCompile(`^([a-zA-Z0-9.-]+(:[0-9]+)?/)?[a-z0-9]([a-z0-9._/-]*[a-z0-9])?$`)

// pullPolicyFor pulls an image every time if its tag is latest, as a missing tag is.
func pullPolicyFor(image string) corev1.PullPolicy {
	name, _, pinned := strings.Cut(image, "@")
	name, latest := strings.CutSuffix(name, ":latest")
	if (latest || !pinned) && repositoryName.MatchString(name) {
		return corev1.PullAlways
	}
	return corev1.PullIfNotPresent
}

func defaultProbe(probe *corev1.Probe) {
	orValue(&probe.TimeoutSeconds, 1)
	orValue(&probe.PeriodSeconds, 10)
	orValue(&probe.SuccessThreshold, 1)
	orValue(&probe.FailureThreshold, 3)
	defaultHTTPGet(probe.HTTPGet)
	if probe.GRPC != nil {
		orDefault(&probe.GRPC.Service, "")
	}
}

func defaultHTTPGet(action *corev1.HTTPGetAction) {
	if action != nil {
		orValue(&action.Path, "/")
		orValue(&action.Scheme, corev1.URISchemeHTTP)
	}
}

func defaultFieldRef(reference *corev1.ObjectFieldSelector) {
	if reference != nil {
		orValue(&reference.APIVersion, "v1")
	}
}

func defaultVolume(source *corev1.VolumeSource) {
	const readable = 0o644
	switch {
	case *source == corev1.VolumeSource{}:
		source.EmptyDir = &corev1.EmptyDirVolumeSource{}
	case source.Secret != nil:
		orDefault(&source.Secret.DefaultMode, readable)
	case source.ConfigMap != nil:
		orDefault(&source.ConfigMap.DefaultMode, readable)
	case source.HostPath != nil:
		orDefault(&source.HostPath.Type, corev1.HostPathUnset)
	case source.Image != nil:
		orValue(&source.Image.PullPolicy, pullPolicyFor(source.Image.Reference))
	case source.Ephemeral != nil && source.Ephemeral.VolumeClaimTemplate != nil:
		defaultClaimSpec(&source.Ephemeral.VolumeClaimTemplate.Spec)
	case source.DownwardAPI != nil:
		orDefault(&source.DownwardAPI.DefaultMode, readable)
		for _, item := range source.DownwardAPI.Items {
			defaultFieldRef(item.FieldRef)
		}
	case source.Projected != nil:
		orDefault(&source.Projected.DefaultMode, readable)
		for _, projection := range source.Projected.Sources {
			for _, item := range valueOf(projection.DownwardAPI).Items {
				defaultFieldRef(item.FieldRef)
			}
			if token := projection.ServiceAccountToken; token != nil {
				orDefault(&token.ExpirationSeconds, 3600)
			}
		}
	}
}
