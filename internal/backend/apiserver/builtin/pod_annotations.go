package builtin

import (
	"reflect"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) podAnnotations(metadata *field.Path, annotations map[string]string, spec *corev1.PodSpec) {
	if value, mirrors := annotations[corev1.MirrorPodAnnotationKey]; mirrors && spec.NodeName == "" {
		p.invalid(metadata.Child("annotations").Key(corev1.MirrorPodAnnotationKey), value, "must set spec.nodeName if mirror pod annotation is set")
	}
	if cost, given := annotations[corev1.PodDeletionCost]; given {
		if _, err := strconv.ParseInt(cost, 10, 32); err != nil || cost[0] == '+' || cost[0] == '0' && cost != "0" {
			p.invalid(metadata.Child("annotations").Key(corev1.PodDeletionCost), cost, "must be a 32bit integer")
		}
	}
}

const appArmorPrefix = "container.apparmor.security.beta.kubernetes.io/"

// appArmorOf returns the profile that the older annotation gives a container, or nil.
func appArmorOf(annotations map[string]string, container *corev1.Container) *corev1.AppArmorProfile {
	value := annotations[appArmorPrefix+container.Name]
	switch file, isLocal := strings.CutPrefix(value, corev1.DeprecatedAppArmorBetaProfileNamePrefix); {
	case isLocal:
		return &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeLocalhost, LocalhostProfile: &file}
	case value == corev1.DeprecatedAppArmorBetaProfileRuntimeDefault:
		return &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeRuntimeDefault}
	case value == corev1.DeprecatedAppArmorBetaProfileNameUnconfined:
		return &corev1.AppArmorProfile{Type: corev1.AppArmorProfileTypeUnconfined}
	default:
		return nil
	}
}

// adoptAppArmor copies a new pod's AppArmor annotations into the fields that replace them.
func adoptAppArmor(pod *corev1.Pod) {
	if len(pod.Annotations) == 0 {
		return
	}
	for _, container := range containersOf(&pod.Spec) {
		if profile := appArmorOf(pod.Annotations, container); profile != nil && !reflect.DeepEqual(profile, pod.Spec.SecurityContext.AppArmorProfile) {
			orDefault(&container.SecurityContext, corev1.SecurityContext{})
			orValue(&container.SecurityContext.AppArmorProfile, profile)
		}
	}
}

// retiredAnnotations warns of those that fields have replaced. template is nil for a pod.
func (w *warnings) retiredAnnotations(template *field.Path, annotations map[string]string, spec *corev1.PodSpec) {
	if len(annotations) == 0 {
		return
	}
	warnOf := func(key string, applies bool, advice string) {
		if _, given := annotations[key]; given && applies {
			w.add(template.Child("metadata", "annotations").Key(key), "%s", advice)
		}
	}
	const useSeccomp = `non-functional in v1.27+; use the "seccompProfile" field instead`
	warnOf("scheduler.alpha.kubernetes.io/critical-pod", true, `non-functional in v1.16+; use the "priorityClassName" field instead`)
	warnOf("seccomp.security.alpha.kubernetes.io/pod", spec.SecurityContext.SeccompProfile == nil, useSeccomp)
	for _, container := range containersOf(spec) {
		security := valueOf(container.SecurityContext)
		warnOf("container.seccomp.security.alpha.kubernetes.io/"+container.Name, security.SeccompProfile == nil, useSeccomp)
		// By now a pod has the field, wherever it came from.
		unsaid := template == nil || security.AppArmorProfile == nil
		warnOf(appArmorPrefix+container.Name,
			unsaid && !reflect.DeepEqual(appArmorOf(annotations, container), spec.SecurityContext.AppArmorProfile), `deprecated since v1.30; use the "appArmorProfile" field instead`)
	}
}
