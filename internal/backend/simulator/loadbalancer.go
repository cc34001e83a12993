package simulator

import (
	"cmp"
	"context"
	"hash/crc32"
	"net/netip"

	corev1 "k8s.io/api/core/v1"
)

// giveAddress acts as a cloud's load balancer. The server clears the address when the type changes.
func (s *Simulator) giveAddress(ctx context.Context, subject *entry) error {
	service := typed[corev1.Service](subject)
	if !s.options.LoadBalancers || service.Spec.Type != corev1.ServiceTypeLoadBalancer || service.Spec.LoadBalancerClass != nil ||
		len(service.Status.LoadBalancer.Ingress) > 0 {
		return nil
	}
	edited := *service
	edited.Status.LoadBalancer.Ingress = []corev1.LoadBalancerIngress{{IP: cmp.Or(service.Spec.LoadBalancerIP, s.balancerAddress(subject))}}
	return s.update(ctx, subject, &edited, "status")
}

// balancerAddress is in 198.18.0.0/15, which is set aside for tests. It follows from the Service's name,
// so that it is the same in runs that are compared.
func (s *Simulator) balancerAddress(service *entry) string {
	for n := crc32.ChecksumIEEE([]byte(service.key.Name)); ; n++ {
		address := netip.AddrFrom4([4]byte{198, 18 + byte(n>>15&1), byte(n >> 7), 1 + byte(n&127)})
		if holder, taken := s.balancers[address]; !taken || holder == service.key {
			s.balancers[address] = service.key
			return address.String()
		}
	}
}
