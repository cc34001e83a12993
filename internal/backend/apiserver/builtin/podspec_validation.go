package builtin

import (
	"math"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

func (p *problems) podTemplate(at *field.Path, template *corev1.PodTemplateSpec) {
	p.labels(at.Child("labels"), template.Labels)
	p.add(apivalidation.ValidateAnnotations(template.Annotations, at.Child("annotations"))...)
	p.podAnnotations(at, template.Annotations, &template.Spec)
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
	if spec.SecurityContext != nil {
		p.podSecurity(at.Child("securityContext"), spec.SecurityContext)
	}
	p.hostSharing(at, spec)
	if spec.Resources != nil {
		p.podResources(at.Child("resources"), spec)
	}
	if spec.Affinity != nil {
		p.affinity(at.Child("affinity"), spec.Affinity)
	}
	p.nameResolution(at, spec)
	p.gates(at, spec)
	p.resourceClaims(at, spec)
	for i, constraint := range spec.TopologySpreadConstraints {
		p.spread(at.Child("topologySpreadConstraints").Index(i), constraint, spec.TopologySpreadConstraints[i+1:])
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
	if class := spec.RuntimeClassName; class != nil {
		p.invalid(at.Child("runtimeClassName"), *class, validation.IsDNS1123Subdomain(*class)...)
	}
	optionalOneOf(p, at, "preemptionPolicy", spec.PreemptionPolicy, corev1.PreemptLowerPriority, corev1.PreemptNever)
	if spec.OS != nil && p.present(at.Child("os", "name"), string(spec.OS.Name)) {
		oneOf(p, at.Child("os"), spec.OS.Name, corev1.Linux, corev1.Windows)
	}
}

func (p *problems) gates(at *field.Path, spec *corev1.PodSpec) {
	for i, gate := range spec.ReadinessGates {
		p.labelName(at.Child("readinessGates").Index(i).Child("conditionType"), string(gate.ConditionType))
	}
	names := map[string]bool{}
	for i, gate := range spec.SchedulingGates {
		at := at.Child("schedulingGates").Index(i)
		p.labelName(at, gate.Name)
		p.unique(at, gate.Name, names)
	}
}

func (p *problems) nameResolution(at *field.Path, spec *corev1.PodSpec) {
	for i, alias := range spec.HostAliases {
		at := at.Child("hostAliases").Index(i)
		p.address(at.Child("ip"), alias.IP)
		for j, name := range alias.Hostnames {
			p.invalid(at.Child("hostnames").Index(j), name, validation.IsDNS1123Subdomain(name)...)
		}
	}
	switch config, alone := spec.DNSConfig, spec.DNSPolicy == corev1.DNSNone; {
	case alone && config == nil:
		p.required(at.Child("dnsConfig"), "must provide `dnsConfig` when `dnsPolicy` is None")
	case alone && len(config.Nameservers) == 0:
		p.required(at.Child("dnsConfig", "nameservers"), "must provide at least one DNS nameserver when `dnsPolicy` is None")
	case config != nil:
		p.dnsConfig(at.Child("dnsConfig"), config)
	}
}

func (p *problems) dnsConfig(at *field.Path, config *corev1.PodDNSConfig) {
	if len(config.Nameservers) > 3 {
		p.invalid(at.Child("nameservers"), config.Nameservers, "must not have more than 3 nameservers")
	}
	for i, server := range config.Nameservers {
		p.address(at.Child("nameservers").Index(i), server)
	}
	for i, search := range config.Searches {
		if search != "." {
			p.invalid(at.Child("searches").Index(i), search, validation.IsDNS1123SubdomainWithUnderscore(strings.TrimSuffix(search, "."))...)
		}
	}
	for i, option := range config.Options {
		if option.Name == "" {
			p.required(at.Child("options").Index(i), "must not be empty")
		}
	}
}
