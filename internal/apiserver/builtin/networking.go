package builtin

import (
	"cmp"
	"net/netip"
	"strings"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
)

const ingressClassAnnotation = "kubernetes.io/ingress.class"

func ingressRules() strategy.Rules[*networkingv1.Ingress] {
	return strategy.Rules[*networkingv1.Ingress]{
		Admit: admitIngress, Changed: specChanged[*networkingv1.Ingress], Validate: judge((*problems).ingress),
		Warn: func(ingress, old *networkingv1.Ingress) []string {
			if _, annotated := ingress.Annotations[ingressClassAnnotation]; old != nil || !annotated || ingress.Spec.IngressClassName != nil {
				return nil
			}
			return []string{`annotation "kubernetes.io/ingress.class" is deprecated, please use 'spec.ingressClassName' instead`}
		},
		Columns: columns("Class", "Hosts", "Address", "Ports", "Age"),
		Cells: func(ingress *networkingv1.Ingress) []any {
			ports := "80"
			if len(ingress.Spec.TLS) > 0 {
				ports = "80, 443"
			}
			return []any{
				orNone(valueOf(ingress.Spec.IngressClassName)),
				cmp.Or(joined(ingress.Spec.Rules, func(rule networkingv1.IngressRule) string { return rule.Host }), "*"),
				joined(ingress.Status.LoadBalancer.Ingress, func(at networkingv1.IngressLoadBalancerIngress) string { return cmp.Or(at.IP, at.Hostname) }),
				ports, age(ingress),
			}
		},
	}
}

func (p *problems) ingress(ingress, old *networkingv1.Ingress) {
	spec := &ingress.Spec
	if spec.DefaultBackend != nil {
		p.ingressBackend(specPath.Child("defaultBackend"), spec.DefaultBackend)
	} else if len(spec.Rules) == 0 {
		p.invalid(specPath, spec.Rules, "either `defaultBackend` or `rules` must be specified")
	}
	for i, rule := range spec.Rules {
		at := specPath.Child("rules").Index(i)
		if _, err := netip.ParseAddr(rule.Host); err == nil {
			p.invalid(at.Child("host"), rule.Host, "must be a DNS name, not an IP address")
		}
		p.optionalFormat(at.Child("host"), rule.Host, hostFaults)
		if rule.HTTP != nil && len(rule.HTTP.Paths) == 0 {
			p.required(at.Child("http", "paths"), "")
		}
		for j, path := range valueOf(rule.HTTP).Paths {
			p.ingressPath(at.Child("http", "paths").Index(j), path)
		}
	}
	for i, tls := range spec.TLS {
		at := specPath.Child("tls").Index(i)
		for j, host := range tls.Hosts {
			p.invalid(at.Child("hosts").Index(j), host, hostFaults(host)...)
		}
		p.optionalFormat(at.Child("secretName"), tls.SecretName, validation.IsDNS1123Subdomain)
	}
	if class := spec.IngressClassName; class != nil {
		p.invalid(specPath.Child("ingressClassName"), *class, validation.IsDNS1123Subdomain(*class)...)
		if annotation, annotated := ingress.Annotations[ingressClassAnnotation]; old == nil && annotated && annotation != *class {
			p.invalid(field.NewPath("annotations", ingressClassAnnotation), annotation, "must match `ingressClassName` when both are specified")
		}
	}
}

func hostFaults(host string) []string {
	if strings.Contains(host, "*") {
		return validation.IsWildcardDNS1123Subdomain(host)
	}
	return validation.IsDNS1123Subdomain(host)
}

func (p *problems) ingressPath(at *field.Path, path networkingv1.HTTPIngressPath) {
	if path.PathType == nil {
		p.required(at.Child("pathType"), "pathType must be specified")
		return
	}
	oneOf(p, at.Child("pathType"), *path.PathType, networkingv1.PathTypeExact, networkingv1.PathTypeImplementationSpecific, networkingv1.PathTypePrefix)
	if !strings.HasPrefix(path.Path, "/") && (path.Path != "" || *path.PathType != networkingv1.PathTypeImplementationSpecific) {
		p.invalid(at.Child("path"), path.Path, "must be an absolute path")
	}
	p.ingressBackend(at.Child("backend"), &path.Backend)
}

func (p *problems) ingressBackend(at *field.Path, backend *networkingv1.IngressBackend) {
	service := backend.Service
	switch {
	case service != nil && backend.Resource != nil:
		p.invalid(at, "", "cannot set both resource and service backends")
		return
	case backend.Resource != nil:
		return
	case service == nil:
		p.invalid(at, "", "resource or service backend is required")
		return
	}
	p.format(at.Child("service", "name"), service.Name, validation.IsDNS1123Label)
	switch port := service.Port; {
	case port.Name != "" && port.Number != 0:
		p.invalid(at, "", "cannot set both port name & port number")
	case port.Name != "":
		p.format(at.Child("service", "port", "name"), port.Name, validation.IsValidPortName)
	case port.Number != 0:
		p.port(at.Child("service", "port", "number"), port.Number)
	default:
		p.required(at, "port name or number is required")
	}
}

func networkPolicyRules() strategy.Rules[*networkingv1.NetworkPolicy] {
	return strategy.Rules[*networkingv1.NetworkPolicy]{
		Default: defaultNetworkPolicy, Changed: specChanged[*networkingv1.NetworkPolicy], Validate: judge((*problems).networkPolicy),
		Columns: columns("Pod-Selector", "Age"),
		Cells: func(policy *networkingv1.NetworkPolicy) []any {
			return []any{metav1.FormatLabelSelector(&policy.Spec.PodSelector), age(policy)}
		},
	}
}

func defaultNetworkPolicy(policy *networkingv1.NetworkPolicy) {
	spec := &policy.Spec
	if len(spec.PolicyTypes) == 0 {
		spec.PolicyTypes = []networkingv1.PolicyType{networkingv1.PolicyTypeIngress}
		if len(spec.Egress) > 0 {
			spec.PolicyTypes = append(spec.PolicyTypes, networkingv1.PolicyTypeEgress)
		}
	}
	defaultPorts := func(ports []networkingv1.NetworkPolicyPort) {
		for i := range ports {
			orDefault(&ports[i].Protocol, corev1.ProtocolTCP)
		}
	}
	for _, rule := range spec.Ingress {
		defaultPorts(rule.Ports)
	}
	for _, rule := range spec.Egress {
		defaultPorts(rule.Ports)
	}
}

func (p *problems) networkPolicy(policy, _ *networkingv1.NetworkPolicy) {
	p.selector(specPath.Child("podSelector"), &policy.Spec.PodSelector)
	for i, rule := range policy.Spec.Ingress {
		p.trafficRule(specPath.Child("ingress").Index(i), rule.Ports, "from", rule.From)
	}
	for i, rule := range policy.Spec.Egress {
		p.trafficRule(specPath.Child("egress").Index(i), rule.Ports, "to", rule.To)
	}
	for i, direction := range policy.Spec.PolicyTypes {
		oneOf(p, specPath.Child("policyTypes").Index(i), direction, networkingv1.PolicyTypeIngress, networkingv1.PolicyTypeEgress)
	}
}

func (p *problems) trafficRule(at *field.Path, ports []networkingv1.NetworkPolicyPort, peersName string, peers []networkingv1.NetworkPolicyPeer) {
	for i, port := range ports {
		at := at.Child("ports").Index(i)
		oneOf(p, at.Child("protocol"), *port.Protocol, corev1.ProtocolTCP, corev1.ProtocolUDP, corev1.ProtocolSCTP)
		if port.Port != nil {
			p.portOrName(at.Child("port"), *port.Port)
		}
		switch {
		case port.EndPort == nil:
		case port.Port == nil:
			p.invalid(at.Child("endPort"), *port.EndPort, "may not be specified when `port` is not specified")
		case port.Port.Type == intstr.String:
			p.invalid(at.Child("endPort"), *port.EndPort, "may not be specified when `port` is non-numeric")
		case *port.EndPort < port.Port.IntVal:
			p.invalid(at.Child("endPort"), *port.EndPort, "must be greater than or equal to `port`")
		}
	}
	for i, peer := range peers {
		at := at.Child(peersName).Index(i)
		p.selector(at.Child("podSelector"), peer.PodSelector)
		p.selector(at.Child("namespaceSelector"), peer.NamespaceSelector)
		if peer.IPBlock != nil {
			p.addressBlock(at.Child("ipBlock"), peer.IPBlock)
		}
		if given := len(givenFields(&peer)); given == 0 {
			p.required(at, "must specify a peer")
		} else if given > 1 && peer.IPBlock != nil {
			p.forbidden(at, "may not specify both ipBlock and another peer")
		}
	}
}

func (p *problems) addressBlock(at *field.Path, block *networkingv1.IPBlock) {
	if !p.present(at.Child("cidr"), block.CIDR) {
		return
	}
	p.add(validation.IsValidCIDRForLegacyField(at.Child("cidr"), block.CIDR, true, nil)...)
	whole, err := netip.ParsePrefix(block.CIDR)
	if err != nil {
		return
	}
	for i, text := range block.Except {
		at := at.Child("except").Index(i)
		p.add(validation.IsValidCIDRForLegacyField(at, text, true, nil)...)
		if part, err := netip.ParsePrefix(text); err == nil && (!whole.Contains(part.Addr()) || part.Bits() <= whole.Bits()) {
			p.invalid(at, text, "must be a strict subset of `cidr`")
		}
	}
}
