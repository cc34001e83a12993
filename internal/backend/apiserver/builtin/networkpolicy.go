package builtin

import (
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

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
	p.network(at.Child("cidr"), block.CIDR)
	whole, err := netip.ParsePrefix(block.CIDR)
	if err != nil {
		return
	}
	for i, text := range block.Except {
		at := at.Child("except").Index(i)
		p.network(at, text)
		if part, err := netip.ParsePrefix(text); err == nil && (!whole.Contains(part.Addr()) || part.Bits() <= whole.Bits()) {
			p.invalid(at, text, "must be a strict subset of `cidr`")
		}
	}
}
