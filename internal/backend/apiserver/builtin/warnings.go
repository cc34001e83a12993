package builtin

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// nameWarnings warns of a name that is allowed, and too free for what will be named after it.
func nameWarnings(name, usedIn string) []string {
	faults := validation.IsDNS1123Label(name)
	if len(faults) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("metadata.name: this is used in %s, which can result in surprising behavior; a DNS label is recommended: %v", usedIn, faults)}
}

var templatePath = specPath.Child("template")

// templateWarnings returns the Warn rule of a workload, which speaks only when its spec is new.
func templateWarnings[T strategy.Object](namesPods bool, at *field.Path, template func(T) *corev1.PodTemplateSpec) func(object, old T) []string {
	return func(object, old T) (all []string) {
		if isNew := reflect.ValueOf(old).IsNil(); isNew && namesPods {
			all = nameWarnings(object.GetName(), "Pod names and hostnames")
		} else if !isNew && object.GetGeneration() == old.GetGeneration() {
			return nil
		}
		return append(all, podWarnings(at, template(object).Annotations, &template(object).Spec)...)
	}
}

// warnings collects what is allowed and probably not meant.
type warnings []string

func (w *warnings) add(at *field.Path, format string, args ...any) {
	*w = append(*w, at.String()+": "+fmt.Sprintf(format, args...))
}

// podWarnings serves a template at a path, or with nil a pod.
func podWarnings(template *field.Path, annotations map[string]string, spec *corev1.PodSpec) []string {
	var w warnings
	at := template.Child("spec")
	w.retiredAnnotations(template, annotations, spec)
	w.placement(at, spec)
	for i, alias := range spec.HostAliases {
		if slices.ContainsFunc(spec.HostAliases[:i], func(other corev1.HostAlias) bool { return other.IP == alias.IP }) {
			w.add(at.Child("hostAliases").Index(i).Child("ip"), "duplicate ip %q", alias.IP)
		}
	}
	for i, secret := range spec.ImagePullSecrets {
		if slices.Contains(spec.ImagePullSecrets[:i], secret) {
			w.add(at.Child("imagePullSecrets").Index(i).Child("name"), "duplicate name %q", secret.Name)
		}
		if secret.Name == "" {
			w.add(at.Child("imagePullSecrets").Index(i).Child("name"), `invalid empty name ""`)
		}
	}
	var ports []declaredPort
	for at, container := range containersAt(at, spec) {
		w.fractionalBytes(at, container.Resources.Limits, container.Resources.Requests, corev1.ResourceMemory, corev1.ResourceEphemeralStorage)
		w.hiddenVariables(at, container.Env)
		for i, port := range container.Ports {
			ports = append(ports, declaredPort{port, at.Child("ports").Index(i)})
		}
	}
	w.repeatedPorts(ports)
	if valueOf(spec.TerminationGracePeriodSeconds) < 0 {
		w.add(at.Child("terminationGracePeriodSeconds"), "must be >= 0; negative values are invalid and will be treated as 1")
	}
	return w
}

func (w *warnings) fractionalBytes(at *field.Path, limits, requests corev1.ResourceList, names ...corev1.ResourceName) {
	for i, list := range [...]corev1.ResourceList{limits, requests} {
		for _, name := range names {
			if size := list[name]; isFractional(size) {
				w.add(at.Child("resources", [...]string{"limits", "requests"}[i]).Key(string(name)), "fractional byte value %q is invalid, must be an integer", size.String())
			}
		}
	}
}

// hiddenVariables spares a variable that is defined again in terms of itself.
func (w *warnings) hiddenVariables(container *field.Path, variables []corev1.EnvVar) {
	seen := map[string]bool{}
	for i, variable := range variables {
		if seen[variable.Name] {
			if itself := "$(" + variable.Name + ")"; variable.Value == itself || !strings.Contains(variable.Value, itself) {
				w.add(container.Child("env").Index(i), "hides previous definition of %q, which may be dropped when using apply", variable.Name)
			}
		}
		seen[variable.Name] = true
	}
}

type declaredPort struct {
	corev1.ContainerPort
	at *field.Path
}

func (w *warnings) repeatedPorts(ports []declaredPort) {
	for i, declared := range ports {
		port, named := declared.ContainerPort, false
		for _, earlier := range ports[:i] {
			other := earlier.ContainerPort
			switch {
			case port.ContainerPort != other.ContainerPort || port.Protocol != other.Protocol:
			case port.HostIP == other.HostIP && port.HostPort == other.HostPort:
				w.add(declared.at, "duplicate port definition with %s", earlier.at)
			case port.HostPort == 0 || other.HostPort == 0:
				w.add(declared.at, "overlapping port definition with %s", earlier.at)
			}
			if port.Name != "" && port.Name == other.Name && !named {
				w.add(declared.at, "duplicate port name %q with %s, services and probes that select ports by name will use %[2]s", port.Name, earlier.at)
				named = true
			}
		}
	}
}

var retiredNodeLabels = map[string]string{
	"beta.kubernetes.io/arch":                  `deprecated since v1.14; use "kubernetes.io/arch" instead`,
	"beta.kubernetes.io/os":                    `deprecated since v1.14; use "kubernetes.io/os" instead`,
	"beta.kubernetes.io/instance-type":         `deprecated since v1.17; use "node.kubernetes.io/instance-type" instead`,
	"failure-domain.beta.kubernetes.io/region": `deprecated since v1.17; use "topology.kubernetes.io/region" instead`,
	"failure-domain.beta.kubernetes.io/zone":   `deprecated since v1.17; use "topology.kubernetes.io/zone" instead`,
	"node-role.kubernetes.io/master":           `use "node-role.kubernetes.io/control-plane" instead`,
}

func (w *warnings) placement(at *field.Path, spec *corev1.PodSpec) {
	const selectsNothing = "a null labelSelector results in matching no pod"
	for _, key := range sortedKeys(spec.NodeSelector) {
		if advice, retired := retiredNodeLabels[key]; retired {
			w.add(at.Child("nodeSelector").Key(key), "%s", advice)
		}
	}
	for i, constraint := range spec.TopologySpreadConstraints {
		at := at.Child("topologySpreadConstraints").Index(i)
		w.nodeLabel(at.Child("topologyKey"), constraint.TopologyKey)
		if constraint.LabelSelector == nil {
			w.add(at.Child("labelSelector"), selectsNothing)
		}
	}
	if spec.Affinity == nil {
		return
	}
	for at, term := range affinityTerms(at, spec.Affinity) {
		if term.LabelSelector == nil {
			w.add(at.Child("labelSelector"), selectsNothing)
		}
	}
	nodes := valueOf(spec.Affinity.NodeAffinity)
	at = at.Child("affinity", "nodeAffinity")
	for i, term := range valueOf(nodes.RequiredDuringSchedulingIgnoredDuringExecution).NodeSelectorTerms {
		w.nodeTerm(at.Child(requiredTerms, "nodeSelectorTerms").Index(i), term)
	}
	for i, term := range nodes.PreferredDuringSchedulingIgnoredDuringExecution {
		w.nodeTerm(at.Child(preferredTerms).Index(i).Child("preference"), term.Preference)
	}
}

func (w *warnings) nodeTerm(at *field.Path, term corev1.NodeSelectorTerm) {
	for i, requirement := range term.MatchExpressions {
		w.nodeLabel(at.Child("matchExpressions").Index(i).Child("key"), requirement.Key)
	}
}

func (w *warnings) nodeLabel(at *field.Path, key string) {
	if advice, retired := retiredNodeLabels[key]; retired {
		w.add(at, "%s is %s", key, advice)
	}
}

func serviceWarnings(service, _ *corev1.Service) []string {
	var w warnings
	spec, headless := &service.Spec, isHeadless(service)
	warnIf := func(applies bool, text string) {
		if applies {
			w = append(w, text)
		}
	}
	_, hinted := service.Annotations[corev1.DeprecatedAnnotationTopologyAwareHints]
	external := len(spec.ExternalIPs) > 0
	warnIf(hinted, "annotation "+corev1.DeprecatedAnnotationTopologyAwareHints+" is deprecated, please use "+corev1.AnnotationTopologyMode+" instead")
	warnIf(headless && spec.LoadBalancerIP != "", "spec.loadBalancerIP is ignored for headless services")
	warnIf(headless && external, "spec.externalIPs is ignored for headless services")
	warnIf(headless && spec.SessionAffinity != corev1.ServiceAffinityNone, "spec.SessionAffinity is ignored for headless services")
	warnIf(external && !headless && !isAlias(service), "spec.externalIPs is deprecated and may no longer be implemented in some clusters")
	warnIf(external && isAlias(service), `spec.externalIPs is ignored when spec.type is "ExternalName"`)
	warnIf(spec.ExternalName != "" && !isAlias(service), `spec.externalName is ignored when spec.type is not "ExternalName"`)
	warnIf(valueOf(spec.TrafficDistribution) == "PreferClose", `spec.trafficDistribution: "PreferClose" is deprecated; use "PreferSameZone"`)
	return w
}
