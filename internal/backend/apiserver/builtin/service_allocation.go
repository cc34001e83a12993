package builtin

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// The cluster is IPv4 only, with kind's ranges. As on a real server, the low end of each range is
// left for Services that ask for a fixed address or port.
const (
	firstNodePort, firstFreeNodePort, lastNodePort = 30000, 30086, 32767
	firstFreeHost, lastHost                        = 257, 1<<16 - 2
)

var serviceRange = netip.MustParsePrefix("10.96.0.0/16")

func addressClaim(address string) string { return "service address " + address }

func portClaim(port int32) string { return "node port " + strconv.Itoa(int(port)) }

func serviceClaims(service *corev1.Service) (claims []string) {
	if service.Spec.ClusterIP != "" && !isHeadless(service) {
		claims = append(claims, addressClaim(service.Spec.ClusterIP))
	}
	for _, port := range nodePortsOf(service) {
		claims = append(claims, portClaim(port))
	}
	return claims
}

func nodePortsOf(service *corev1.Service) []int32 {
	if service == nil {
		return nil
	}
	ports := []int32{service.Spec.HealthCheckNodePort}
	for _, port := range service.Spec.Ports {
		ports = append(ports, port.NodePort)
	}
	slices.Sort(ports)
	return slices.DeleteFunc(slices.Compact(ports), func(port int32) bool { return port == 0 })
}

func usesNodePort(service *corev1.Service, port int32) bool {
	return slices.Contains(nodePortsOf(service), port)
}

func allocateService(cluster strategy.Cluster, service, old *corev1.Service) error {
	spec := &service.Spec
	if old != nil {
		keepAllocations(service, old)
	}
	if spec.ClusterIP != "" && len(spec.ClusterIPs) == 0 {
		spec.ClusterIPs = []string{spec.ClusterIP}
	}
	if isAlias(service) {
		return nil
	}
	var p problems
	p.addressFamilies(service)
	if len(p) == 0 && !isHeadless(service) && (old == nil || isAlias(old)) {
		if err := p.allocateAddress(cluster, spec); err != nil {
			return apierrors.NewInternalError(err)
		}
	}
	if len(p) == 0 && hasNodePorts(service) {
		if err := p.allocateNodePorts(cluster, service, old); err != nil {
			return apierrors.NewInternalError(err)
		}
	}
	if len(p) > 0 {
		return apierrors.NewInvalid(schema.GroupKind{Kind: "Service"}, service.Name, field.ErrorList(p))
	}
	return nil
}

// keepAllocations fills in what an update leaves out, so that writing the original again is harmless.
func keepAllocations(service, old *corev1.Service) {
	spec, was := &service.Spec, &old.Spec
	if !isAlias(service) {
		orValue(&spec.ClusterIP, was.ClusterIP)
		orValue(&spec.IPFamilyPolicy, was.IPFamilyPolicy)
	}
	if spec.ClusterIP != was.ClusterIP && slices.Equal(spec.ClusterIPs, was.ClusterIPs) {
		spec.ClusterIPs = nil
	}
	if hasHealthCheck(service) {
		orValue(&spec.HealthCheckNodePort, was.HealthCheckNodePort)
	}
	if !getsNodePorts(service) {
		return
	}
	for i := range spec.Ports {
		for _, had := range was.Ports {
			if had.Name == spec.Ports[i].Name && !usesNodePort(service, had.NodePort) {
				orValue(&spec.Ports[i].NodePort, had.NodePort)
			}
		}
	}
}

func getsNodePorts(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeNodePort || isBalanced(service) && *service.Spec.AllocateLoadBalancerNodePorts
}

func (p *problems) addressFamilies(service *corev1.Service) {
	spec, at := &service.Spec, specPath.Child("clusterIPs")
	// A headless Service with no selector has no addresses, so it can claim both families anywhere.
	unbound := isHeadless(service) && len(spec.Selector) == 0
	if unbound {
		orDefault(&spec.IPFamilyPolicy, corev1.IPFamilyPolicyRequireDualStack)
	}
	orDefault(&spec.IPFamilyPolicy, corev1.IPFamilyPolicySingleStack)
	oneOf(p, specPath.Child("ipFamilyPolicy"), *spec.IPFamilyPolicy, "PreferDualStack", "RequireDualStack", "SingleStack")
	switch {
	case len(spec.ClusterIPs) == 0:
	case spec.ClusterIP == "":
		p.invalid(at, spec.ClusterIPs, "must be empty when `clusterIP` is not specified")
	case spec.ClusterIPs[0] != spec.ClusterIP:
		p.invalid(at, spec.ClusterIPs, "first value must match `clusterIP`")
	case !isHeadless(service):
		p.add(validation.IsValidIPForLegacyField(at.Index(0), spec.ClusterIP, true, nil)...)
	}
	if len(spec.IPFamilies) == 0 {
		spec.IPFamilies = []corev1.IPFamily{corev1.IPv4Protocol}
	}
	if unbound {
		if *spec.IPFamilyPolicy != corev1.IPFamilyPolicySingleStack && slices.Equal(spec.IPFamilies, []corev1.IPFamily{corev1.IPv4Protocol}) {
			spec.IPFamilies = append(spec.IPFamilies, corev1.IPv6Protocol)
		}
		return
	}
	if *spec.IPFamilyPolicy == corev1.IPFamilyPolicyRequireDualStack {
		p.invalid(specPath.Child("ipFamilyPolicy"), spec.IPFamilyPolicy, "this cluster is not configured for dual-stack services")
	}
	for i, family := range spec.IPFamilies {
		if family != corev1.IPv4Protocol {
			p.invalid(specPath.Child("ipFamilies").Index(i), family, "not configured on this cluster")
		}
	}
}

// pickFree returns a number from first to last that is not taken, starting the search anywhere.
func pickFree(cluster strategy.Cluster, first, last int, taken func(int) bool) (int, bool) {
	size := last - first + 1
	start := cluster.Random(size)
	for offset := range size {
		if candidate := first + (start+offset)%size; !taken(candidate) {
			return candidate, true
		}
	}
	return 0, false
}

func hostAddress(host int) string {
	network := serviceRange.Addr().As4()
	return netip.AddrFrom4([4]byte{network[0], network[1], byte(host >> 8), byte(host)}).String()
}

func (p *problems) allocateAddress(cluster strategy.Cluster, spec *corev1.ServiceSpec) error {
	if spec.ClusterIP == "" {
		host, found := pickFree(cluster, firstFreeHost, lastHost, func(host int) bool { return cluster.Claimed(addressClaim(hostAddress(host))) })
		if !found {
			return errors.New("failed to allocate a serviceIP: range is full")
		}
		spec.ClusterIP, spec.ClusterIPs = hostAddress(host), []string{hostAddress(host)}
		return nil
	}
	refusal := "failed to allocate IP " + spec.ClusterIP + ": "
	if address, err := netip.ParseAddr(spec.ClusterIP); err != nil || !serviceRange.Contains(address) {
		p.invalid(specPath.Child("clusterIPs"), spec.ClusterIPs, refusal+"the provided network does not match the current range")
	} else if cluster.Claimed(addressClaim(spec.ClusterIP)) {
		p.invalid(specPath.Child("clusterIPs"), spec.ClusterIPs, refusal+"provided IP is already allocated")
	}
	return nil
}

func (p *problems) allocateNodePorts(cluster strategy.Cluster, service, old *corev1.Service) error {
	settle := func(at *field.Path, port *int32, wanted bool) error {
		switch {
		case *port == 0 && wanted:
			free, found := pickFree(cluster, firstFreeNodePort, lastNodePort, func(port int) bool {
				return cluster.Claimed(portClaim(int32(port))) || usesNodePort(service, int32(port))
			})
			if !found {
				return errors.New("failed to allocate a nodePort: range is full")
			}
			*port = int32(free)
		case *port == 0, usesNodePort(old, *port):
		case *port < firstNodePort || *port > lastNodePort:
			p.invalid(at, *port, fmt.Sprintf("provided port is not in the valid range. The range of valid ports is %d-%d", firstNodePort, lastNodePort))
		case cluster.Claimed(portClaim(*port)):
			p.invalid(at, *port, "provided port is already allocated")
		}
		return nil
	}
	ports := service.Spec.Ports
	for i := range ports {
		// On a create, one port number that is offered over two protocols gets one node port.
		for _, other := range ports {
			if old == nil && other.Port == ports[i].Port && getsNodePorts(service) {
				orValue(&ports[i].NodePort, other.NodePort)
			}
		}
		if err := settle(specPath.Child("ports").Index(i).Child("nodePort"), &ports[i].NodePort, getsNodePorts(service)); err != nil {
			return err
		}
	}
	return settle(specPath.Child("healthCheckNodePort"), &service.Spec.HealthCheckNodePort, hasHealthCheck(service))
}
