package builtin

import (
	"maps"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/apiserver/strategy"
)

func endpointsRules() strategy.Rules[*corev1.Endpoints] { //nolint:staticcheck // deprecated, and still served
	return strategy.Rules[*corev1.Endpoints]{ //nolint:staticcheck // as above
		CreateOnUpdate: true,
		Default: func(endpoints *corev1.Endpoints) { //nolint:staticcheck // as above
			for _, subset := range endpoints.Subsets {
				for i := range subset.Ports {
					orValue(&subset.Ports[i].Protocol, corev1.ProtocolTCP)
				}
			}
		},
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
		at := field.NewPath("endpoints").Index(i).Child("addresses")
		if len(endpoint.Addresses) == 0 {
			p.required(at, "must contain at least 1 address")
		}
		for j, text := range endpoint.Addresses {
			if slice.AddressType != discoveryv1.AddressTypeIPv4 {
				continue
			}
			p.add(validation.IsValidIPForLegacyField(at.Index(j), text, true, nil)...)
			if address, err := netip.ParseAddr(text); err == nil && !address.Is4() {
				p.invalid(at.Index(j), text, "must be an IPv4 address")
			}
		}
	}
	names := map[string]bool{}
	for i, port := range slice.Ports {
		at := field.NewPath("ports").Index(i)
		p.optionalFormat(at.Child("name"), *port.Name, validation.IsDNS1123Label)
		p.unique(at.Child("name"), *port.Name, names)
		p.protocol(at.Child("protocol"), *port.Protocol)
	}
}
