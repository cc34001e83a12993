package builtin

import (
	"maps"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func endpointsRules() strategy.Rules[*corev1.Endpoints] { //nolint:staticcheck // deprecated, and still served
	return strategy.Rules[*corev1.Endpoints]{ //nolint:staticcheck // as above
		CreateOnUpdate: true,
		Validate: judge(func(p *problems, endpoints, _ *corev1.Endpoints) { //nolint:staticcheck // as above
			for i, subset := range endpoints.Subsets {
				at := field.NewPath("subsets").Index(i)
				if len(subset.Addresses)+len(subset.NotReadyAddresses) == 0 {
					p.required(at, "must specify `addresses` or `notReadyAddresses`")
				}
				p.endpointAddresses(at.Child("addresses"), subset.Addresses)
				p.endpointAddresses(at.Child("notReadyAddresses"), subset.NotReadyAddresses)
				for j, port := range subset.Ports {
					at := at.Child("ports").Index(j)
					if port.Name != "" || len(subset.Ports) > 1 {
						p.format(at.Child("name"), port.Name, validation.IsDNS1123Label)
					}
					p.port(at.Child("port"), port.Port)
					p.protocol(at.Child("protocol"), port.Protocol)
					p.appProtocol(at, port.AppProtocol)
				}
			}
		}),
		Default: func(endpoints *corev1.Endpoints) { //nolint:staticcheck // as above
			for _, subset := range endpoints.Subsets {
				for i := range subset.Ports {
					orValue(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
				}
			}
		},
	}
}

func (p *problems) endpointAddresses(at *field.Path, addresses []corev1.EndpointAddress) { //nolint:staticcheck // deprecated, and still served
	for i, address := range addresses {
		p.reachableAddress(at.Index(i).Child("ip"), address.IP)
		p.endpointNames(at.Index(i), address.Hostname, valueOf(address.NodeName))
	}
}

func (p *problems) endpointNames(at *field.Path, hostname, node string) {
	p.optionalFormat(at.Child("hostname"), hostname, validation.IsDNS1123Label)
	p.optionalFormat(at.Child("nodeName"), node, validation.IsDNS1123Subdomain)
}

// reachableAddress checks an address to which every node is to send traffic.
func (p *problems) reachableAddress(at *field.Path, text string) {
	if !p.address(at, text) {
		return
	}
	switch address, _ := netip.ParseAddr(text); {
	case address.IsUnspecified():
		p.invalid(at, text, "may not be unspecified ("+text+")")
	case address.IsLoopback():
		p.invalid(at, text, "may not be in the loopback range (127.0.0.0/8, ::1/128)")
	case address.IsLinkLocalUnicast(), address.IsLinkLocalMulticast():
		p.invalid(at, text, "may not be in a link-local range")
	}
}

func endpointSliceRules() strategy.Rules[*discoveryv1.EndpointSlice] {
	return strategy.Rules[*discoveryv1.EndpointSlice]{
		Default: func(slice *discoveryv1.EndpointSlice) {
			for i := range slice.Ports {
				orDefault(&slice.Ports[i].Name, "")
				orDefault(&slice.Ports[i].Protocol, corev1.ProtocolTCP)
			}
		},
		Changed: func(slice, old *discoveryv1.EndpointSlice) bool {
			same := equality.Semantic.DeepEqual
			return !maps.Equal(slice.Labels, old.Labels) || !same(slice.Endpoints, old.Endpoints) || !same(slice.Ports, old.Ports)
		},
		Validate: judge((*problems).endpointSlice),
		Warn: func(slice, old *discoveryv1.EndpointSlice) []string {
			if old != nil || slice.AddressType != discoveryv1.AddressTypeFQDN {
				return nil
			}
			return []string{"spec.addressType: FQDN endpoints are deprecated"}
		},
	}
}

func (p *problems) endpointSlice(slice, old *discoveryv1.EndpointSlice) {
	typePath := field.NewPath("addressType")
	if p.present(typePath, string(slice.AddressType)) {
		oneOf(p, typePath, slice.AddressType, discoveryv1.AddressTypeFQDN, discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6)
	}
	if old != nil {
		p.immutable(typePath, slice.AddressType, old.AddressType)
	}
	for i, endpoint := range slice.Endpoints {
		at := field.NewPath("endpoints").Index(i)
		p.endpointNames(at, valueOf(endpoint.Hostname), valueOf(endpoint.NodeName))
		p.sliceAddresses(at.Child("addresses"), slice.AddressType, endpoint.Addresses)
	}
	names := map[string]bool{}
	for i, port := range slice.Ports {
		at := field.NewPath("ports").Index(i)
		p.optionalFormat(at.Child("name"), *port.Name, validation.IsDNS1123Label)
		p.unique(at.Child("name"), *port.Name, names)
		p.protocol(at.Child("protocol"), *port.Protocol)
		p.appProtocol(at, port.AppProtocol)
	}
}

func (p *problems) sliceAddresses(at *field.Path, family discoveryv1.AddressType, addresses []string) {
	if len(addresses) == 0 {
		p.required(at, "must contain at least 1 address")
	}
	for i, text := range addresses {
		switch family {
		case discoveryv1.AddressTypeFQDN:
			p.add(validation.IsFullyQualifiedDomainName(at.Index(i), text)...)
		case discoveryv1.AddressTypeIPv4, discoveryv1.AddressTypeIPv6:
			p.reachableAddress(at.Index(i), text)
			if address, err := netip.ParseAddr(text); err == nil && address.Is4() != (family == discoveryv1.AddressTypeIPv4) {
				p.invalid(at, text, "must be an "+string(family)+" address")
			}
		}
	}
}
