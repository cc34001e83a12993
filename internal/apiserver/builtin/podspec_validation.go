package builtin

import (
	"math"
	"reflect"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) podTemplate(at *field.Path, template *corev1.PodTemplateSpec) {
	p.labels(at.Child("labels"), template.Labels)
	p.add(apivalidation.ValidateAnnotations(template.Annotations, at.Child("annotations"))...)
	p.podSpec(at.Child("spec"), &template.Spec)
	if len(template.Spec.EphemeralContainers) > 0 {
		p.forbidden(at.Child("spec", "ephemeralContainers"), "ephemeral containers not allowed in pod template")
	}
}

func (p *problems) podSpec(at *field.Path, spec *corev1.PodSpec) {
	p.containers(at, spec, p.volumes(at.Child("volumes"), spec.Volumes))
	oneOf(p, at.Child("restartPolicy"), spec.RestartPolicy, corev1.RestartPolicyAlways, corev1.RestartPolicyOnFailure, corev1.RestartPolicyNever)
	oneOf(p, at.Child("dnsPolicy"), spec.DNSPolicy, corev1.DNSClusterFirstWithHostNet, corev1.DNSClusterFirst, corev1.DNSDefault, corev1.DNSNone)
	p.labels(at.Child("nodeSelector"), spec.NodeSelector)
	if security := spec.SecurityContext; security != nil {
		p.identity(at.Child("securityContext", "fsGroup"), security.FSGroup)
		p.identity(at.Child("securityContext", "runAsUser"), security.RunAsUser)
		p.identity(at.Child("securityContext", "runAsGroup"), security.RunAsGroup)
	}
	if spec.Affinity != nil {
		p.affinity(at.Child("affinity"), spec.Affinity)
	}
	if spec.DNSPolicy == corev1.DNSNone && spec.DNSConfig == nil {
		p.required(at.Child("dnsConfig"), "must provide `dnsConfig` when `dnsPolicy` is None")
	}
	for i, constraint := range spec.TopologySpreadConstraints {
		p.spread(at.Child("topologySpreadConstraints").Index(i), constraint)
	}
	p.optionalFormat(at.Child("serviceAccountName"), spec.ServiceAccountName, validation.IsDNS1123Subdomain)
	p.optionalFormat(at.Child("nodeName"), spec.NodeName, validation.IsDNS1123Subdomain)
	if deadline := spec.ActiveDeadlineSeconds; deadline != nil && (*deadline < 1 || *deadline > math.MaxInt32) {
		p.invalid(at.Child("activeDeadlineSeconds"), *deadline, validation.InclusiveRangeError(1, math.MaxInt32))
	}
	p.optionalFormat(at.Child("hostname"), spec.Hostname, validation.IsDNS1123Label)
	p.optionalFormat(at.Child("subdomain"), spec.Subdomain, validation.IsDNS1123Label)
	for i, toleration := range spec.Tolerations {
		p.toleration(at.Child("tolerations").Index(i), toleration)
	}
	p.optionalFormat(at.Child("priorityClassName"), spec.PriorityClassName, validation.IsDNS1123Subdomain)
}

func (p *problems) identity(at *field.Path, id *int64) {
	if id != nil {
		p.invalid(at, *id, validation.IsValidUserID(*id)...)
	}
}

// volumes returns the names of the sound volumes. A mount of any other is a problem of its own.
func (p *problems) volumes(at *field.Path, volumes []corev1.Volume) map[string]bool {
	sound := map[string]bool{}
	for i := range volumes {
		volume, at, before := &volumes[i], at.Index(i), len(*p)
		p.volumeSource(at, &volume.VolumeSource)
		p.format(at.Child("name"), volume.Name, validation.IsDNS1123Label)
		if sound[volume.Name] {
			p.add(field.Duplicate(at.Child("name"), volume.Name))
		}
		if len(*p) == before {
			sound[volume.Name] = true
		}
	}
	return sound
}

// volumeSourceOrder is the order in which the real server meets the common sources. It checks the
// first that is set and refuses the others.
var volumeSourceOrder = []string{"emptyDir", "hostPath", "secret", "nfs", "persistentVolumeClaim", "downwardAPI", "configMap", "projected", "csi", "ephemeral", "image"}

func (p *problems) volumeSource(at *field.Path, source *corev1.VolumeSource) {
	given := givenFields(source)
	if len(given) == 0 {
		return
	}
	slices.SortStableFunc(given, func(a, b string) int { return slices.Index(volumeSourceOrder, a) - slices.Index(volumeSourceOrder, b) })
	switch at := at.Child(given[0]); given[0] {
	case "hostPath":
		p.present(at.Child("path"), source.HostPath.Path)
	case "secret":
		p.present(at.Child("secretName"), source.Secret.SecretName)
		p.projectedFiles(at, source.Secret.DefaultMode, source.Secret.Items)
	case "configMap":
		p.present(at.Child("name"), source.ConfigMap.Name)
		p.projectedFiles(at, source.ConfigMap.DefaultMode, source.ConfigMap.Items)
	case "persistentVolumeClaim":
		p.present(at.Child("claimName"), source.PersistentVolumeClaim.ClaimName)
	case "ephemeral":
		if template := source.Ephemeral.VolumeClaimTemplate; template == nil {
			p.required(at.Child("volumeClaimTemplate"), "")
		} else {
			p.claimSpec(at.Child("volumeClaimTemplate", "spec"), &template.Spec)
		}
	}
	for _, name := range given[1:] {
		p.forbidden(at.Child(name), "may not specify more than 1 volume type")
	}
}

// givenFields returns the JSON names of the pointers that are set in a union.
func givenFields(union any) []string {
	var names []string
	value := reflect.ValueOf(union).Elem()
	for i := range value.NumField() {
		if member := value.Field(i); member.Kind() == reflect.Pointer && !member.IsNil() {
			name, _, _ := strings.Cut(value.Type().Field(i).Tag.Get("json"), ",")
			names = append(names, name)
		}
	}
	return names
}

func (p *problems) projectedFiles(at *field.Path, mode *int32, items []corev1.KeyToPath) {
	p.fileMode(at.Child("defaultMode"), mode)
	for i, item := range items {
		at := at.Child("items").Index(i)
		p.present(at.Child("key"), item.Key)
		p.format(at.Child("path"), item.Path, descendingPathFaults)
		p.fileMode(at.Child("mode"), item.Mode)
	}
}

func (p *problems) fileMode(at *field.Path, mode *int32) {
	if mode != nil && (*mode < 0 || *mode > 0o777) {
		p.invalid(at, *mode, "must be a number between 0 and 0777 (octal), both inclusive")
	}
}

func descendingPathFaults(path string) (faults []string) {
	if strings.HasPrefix(path, "/") {
		faults = append(faults, "must be a relative path")
	}
	if slices.Contains(strings.Split(path, "/"), "..") {
		faults = append(faults, "must not contain '..'")
	}
	return faults
}

func (p *problems) toleration(at *field.Path, toleration corev1.Toleration) {
	p.optionalFormat(at.Child("key"), toleration.Key, content.IsLabelKey)
	if toleration.Key == "" && toleration.Operator != corev1.TolerationOpExists {
		p.invalid(at.Child("operator"), toleration.Operator, "operator must be Exists when `key` is empty, which means \"match all values and all keys\"")
	}
	if toleration.TolerationSeconds != nil && toleration.Effect != corev1.TaintEffectNoExecute {
		p.invalid(at.Child("effect"), toleration.Effect, "effect must be 'NoExecute' when `tolerationSeconds` is set")
	}
	if toleration.Operator == corev1.TolerationOpExists && toleration.Value != "" {
		p.invalid(at.Child("operator"), toleration.Value, "value must be empty when `operator` is 'Exists'")
	}
	if toleration.Operator != "" {
		oneOf(p, at.Child("operator"), toleration.Operator, corev1.TolerationOpEqual, corev1.TolerationOpExists)
	}
	if toleration.Effect != "" {
		oneOf(p, at.Child("effect"), toleration.Effect, corev1.TaintEffectNoSchedule, corev1.TaintEffectPreferNoSchedule, corev1.TaintEffectNoExecute)
	}
}

func (p *problems) spread(at *field.Path, constraint corev1.TopologySpreadConstraint) {
	if constraint.MaxSkew <= 0 {
		p.invalid(at.Child("maxSkew"), constraint.MaxSkew, "must be greater than zero")
	}
	if constraint.TopologyKey == "" {
		p.required(at.Child("topologyKey"), "can not be empty")
	}
	oneOf(p, at.Child("whenUnsatisfiable"), constraint.WhenUnsatisfiable, corev1.DoNotSchedule, corev1.ScheduleAnyway)
	p.selector(at.Child("labelSelector"), constraint.LabelSelector)
}

const (
	requiredTerms  = "requiredDuringSchedulingIgnoredDuringExecution"
	preferredTerms = "preferredDuringSchedulingIgnoredDuringExecution"
)

func (p *problems) affinity(at *field.Path, affinity *corev1.Affinity) {
	if nodes := valueOf(affinity.NodeAffinity).RequiredDuringSchedulingIgnoredDuringExecution; nodes != nil {
		at := at.Child("nodeAffinity", requiredTerms, "nodeSelectorTerms")
		if len(nodes.NodeSelectorTerms) == 0 {
			p.required(at, "must have at least one node selector term")
		}
		for i, term := range nodes.NodeSelectorTerms {
			for j, requirement := range term.MatchExpressions {
				p.nodeRequirement(at.Index(i).Child("matchExpressions").Index(j), requirement)
			}
		}
	}
	p.podAffinity(at.Child("podAffinity"), valueOf(affinity.PodAffinity))
	p.podAffinity(at.Child("podAntiAffinity"), corev1.PodAffinity(valueOf(affinity.PodAntiAffinity)))
}

func (p *problems) nodeRequirement(at *field.Path, requirement corev1.NodeSelectorRequirement) {
	switch requirement.Operator {
	case corev1.NodeSelectorOpIn, corev1.NodeSelectorOpNotIn:
		if len(requirement.Values) == 0 {
			p.required(at.Child("values"), "must be specified when `operator` is 'In' or 'NotIn'")
		}
	case corev1.NodeSelectorOpExists, corev1.NodeSelectorOpDoesNotExist:
		if len(requirement.Values) > 0 {
			p.forbidden(at.Child("values"), "may not be specified when `operator` is 'Exists' or 'DoesNotExist'")
		}
	case corev1.NodeSelectorOpGt, corev1.NodeSelectorOpLt:
		if len(requirement.Values) != 1 {
			p.required(at.Child("values"), "must be specified single value when `operator` is 'Lt' or 'Gt'")
		}
	default:
		p.invalid(at.Child("operator"), requirement.Operator, "not a valid selector operator")
	}
	p.labelName(at.Child("key"), requirement.Key)
}

func (p *problems) podAffinity(at *field.Path, affinity corev1.PodAffinity) {
	for i, term := range affinity.RequiredDuringSchedulingIgnoredDuringExecution {
		p.affinityTerm(at.Child(requiredTerms).Index(i), term)
	}
	for i, weighted := range affinity.PreferredDuringSchedulingIgnoredDuringExecution {
		at := at.Child(preferredTerms).Index(i)
		if weighted.Weight < 1 || weighted.Weight > 100 {
			p.invalid(at.Child("weight"), weighted.Weight, "must be in the range 1-100")
		}
		p.affinityTerm(at.Child("podAffinityTerm"), weighted.PodAffinityTerm)
	}
}

func (p *problems) affinityTerm(at *field.Path, term corev1.PodAffinityTerm) {
	p.selector(at.Child("labelSelector"), term.LabelSelector)
	if term.TopologyKey == "" {
		p.required(at.Child("topologyKey"), "can not be empty")
	}
	p.labelName(at.Child("topologyKey"), term.TopologyKey)
}
