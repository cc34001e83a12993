package builtin

import (
	"cmp"
	"fmt"
	"net/netip"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func serviceRules() strategy.Rules[*corev1.Service] {
	return strategy.Rules[*corev1.Service]{
		Default: defaultService, Allocate: allocateService, Claims: serviceClaims, Prepare: dropFieldsOfOldType,
		ValidName: apivalidation.NameIsDNSLabel, Validate: judge((*problems).service), Warn: serviceWarnings, CreateOnUpdate: true, ReturnsDeleted: true,
		Parts: statusPart((*problems).serviceStatus),
		Fields: func(service *corev1.Service) fields.Set {
			return fields.Set{"spec.clusterIP": service.Spec.ClusterIP, "spec.type": string(service.Spec.Type)}
		},
		Columns: columns("Type", "Cluster-IP", "External-IP", "Port(s)", "Age", "+Selector"), Cells: serviceCells,
	}
}

func isAlias(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeExternalName
}

func isBalanced(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeLoadBalancer
}

func isHeadless(service *corev1.Service) bool { return service.Spec.ClusterIP == corev1.ClusterIPNone }

func hasNodePorts(service *corev1.Service) bool {
	return service.Spec.Type == corev1.ServiceTypeNodePort || isBalanced(service)
}

func isExternal(service *corev1.Service) bool {
	return hasNodePorts(service) || service.Spec.Type == corev1.ServiceTypeClusterIP && len(service.Spec.ExternalIPs) > 0
}

func hasHealthCheck(service *corev1.Service) bool {
	return isBalanced(service) && service.Spec.ExternalTrafficPolicy == corev1.ServiceExternalTrafficPolicyLocal
}

func defaultService(service *corev1.Service) {
	spec := &service.Spec
	orValue(&spec.Type, corev1.ServiceTypeClusterIP)
	orValue(&spec.SessionAffinity, corev1.ServiceAffinityNone)
	switch spec.SessionAffinity {
	case corev1.ServiceAffinityNone:
		spec.SessionAffinityConfig = nil
	case corev1.ServiceAffinityClientIP:
		orDefault(&spec.SessionAffinityConfig, corev1.SessionAffinityConfig{})
		orDefault(&spec.SessionAffinityConfig.ClientIP, corev1.ClientIPConfig{})
		orDefault(&spec.SessionAffinityConfig.ClientIP.TimeoutSeconds, corev1.DefaultClientIPServiceAffinitySeconds)
	}
	for i := range spec.Ports {
		port := &spec.Ports[i]
		orValue(&port.Protocol, corev1.ProtocolTCP)
		if port.TargetPort.IntVal == 0 && port.TargetPort.StrVal == "" {
			port.TargetPort = intstr.FromInt32(port.Port)
		}
	}
	if isExternal(service) {
		orValue(&spec.ExternalTrafficPolicy, corev1.ServiceExternalTrafficPolicyCluster)
	}
	if isAlias(service) {
		spec.InternalTrafficPolicy = nil
	} else {
		orDefault(&spec.InternalTrafficPolicy, corev1.ServiceInternalTrafficPolicyCluster)
	}
	if isBalanced(service) {
		orDefault(&spec.AllocateLoadBalancerNodePorts, true)
		for i, ingress := range service.Status.LoadBalancer.Ingress {
			if ingress.IP != "" {
				orDefault(&service.Status.LoadBalancer.Ingress[i].IPMode, corev1.LoadBalancerIPModeVIP)
			}
		}
	}
}

// dropFieldsOfOldType clears what only the old type needed, unless the update changed it too.
func dropFieldsOfOldType(service, old *corev1.Service) {
	if old == nil {
		return
	}
	spec, was := &service.Spec, &old.Spec
	lost := func(has func(*corev1.Service) bool) bool { return has(old) && !has(service) }
	if isAlias(service) && !isAlias(old) {
		if spec.ClusterIP == was.ClusterIP {
			spec.ClusterIP, spec.ClusterIPs = "", nil
		}
		if slices.Equal(spec.IPFamilies, was.IPFamilies) {
			spec.IPFamilies = nil
		}
		dropIfSame(&spec.IPFamilyPolicy, was.IPFamilyPolicy)
	}
	if lost(hasNodePorts) && !slices.ContainsFunc(spec.Ports, func(port corev1.ServicePort) bool { return port.NodePort != 0 && !usesNodePort(old, port.NodePort) }) {
		for i := range spec.Ports {
			spec.Ports[i].NodePort = 0
		}
	}
	if lost(hasHealthCheck) && spec.HealthCheckNodePort == was.HealthCheckNodePort {
		spec.HealthCheckNodePort = 0
	}
	if lost(isExternal) && spec.ExternalTrafficPolicy == was.ExternalTrafficPolicy {
		spec.ExternalTrafficPolicy = ""
	}
	if lost(isBalanced) {
		dropIfSame(&spec.AllocateLoadBalancerNodePorts, was.AllocateLoadBalancerNodePorts)
		dropIfSame(&spec.LoadBalancerClass, was.LoadBalancerClass)
		service.Status.LoadBalancer = corev1.LoadBalancerStatus{}
	}
}

func dropIfSame[T comparable](value **T, old *T) {
	if valueOf(*value) == valueOf(old) {
		*value = nil
	}
}

func (p *problems) service(service, old *corev1.Service) {
	spec := &service.Spec
	if old != nil {
		p.serviceUpdate(service, old)
	}
	if len(spec.Ports) == 0 && !isHeadless(service) && !isAlias(service) {
		p.required(specPath.Child("ports"), "")
	}
	if isHeadless(service) && hasNodePorts(service) {
		p.invalid(specPath.Child("clusterIPs").Index(0), spec.ClusterIP, fmt.Sprintf("may not be set to 'None' for %s services", spec.Type))
	}
	if isAlias(service) {
		p.forbidGiven(specPath, "may not be set for ExternalName services",
			map[string]bool{"clusterIPs": len(spec.ClusterIPs) > 0, "ipFamilies": len(spec.IPFamilies) > 0, "ipFamilyPolicy": spec.IPFamilyPolicy != nil})
		p.format(specPath.Child("externalName"), strings.TrimSuffix(spec.ExternalName, "."), validation.IsDNS1123Subdomain)
	} else {
		oneOf(p, specPath.Child("internalTrafficPolicy"), *spec.InternalTrafficPolicy, "Cluster", "Local")
	}
	p.servicePorts(service)
	p.labels(specPath.Child("selector"), spec.Selector)
	oneOf(p, specPath.Child("sessionAffinity"), spec.SessionAffinity, corev1.ServiceAffinityClientIP, corev1.ServiceAffinityNone)
	for i, address := range spec.ExternalIPs {
		p.reachableAddress(specPath.Child("externalIPs").Index(i), address)
	}
	for i, block := range spec.LoadBalancerSourceRanges {
		p.network(specPath.Child("LoadBalancerSourceRanges").Index(i), strings.TrimSpace(block))
	}
	if spec.SessionAffinity == corev1.ServiceAffinityClientIP {
		if seconds := *spec.SessionAffinityConfig.ClientIP.TimeoutSeconds; seconds <= 0 || seconds > 86400 {
			p.invalid(specPath.Child("sessionAffinityConfig", "clientIP", "timeoutSeconds"), seconds, "must be greater than 0 and less than 86400")
		}
	}
	if spec.LoadBalancerClass != nil && isBalanced(service) {
		p.labelName(specPath.Child("loadBalancerClass"), *spec.LoadBalancerClass)
	}
	optionalOneOf(p, specPath, "trafficDistribution", spec.TrafficDistribution, "PreferClose", "PreferSameZone", "PreferSameNode")
	oneOf(p, specPath.Child("type"), spec.Type, "ClusterIP", "ExternalName", "LoadBalancer", "NodePort")
	if !isBalanced(service) {
		p.forbidGiven(specPath, "may only be used when `type` is 'LoadBalancer'", map[string]bool{
			"LoadBalancerSourceRanges":      len(spec.LoadBalancerSourceRanges) > 0,
			"allocateLoadBalancerNodePorts": spec.AllocateLoadBalancerNodePorts != nil, "loadBalancerClass": spec.LoadBalancerClass != nil,
		})
	}
	if at := specPath.Child("externalTrafficPolicy"); isExternal(service) {
		oneOf(p, at, spec.ExternalTrafficPolicy, "Cluster", "Local")
	} else if spec.ExternalTrafficPolicy != "" {
		p.invalid(at, spec.ExternalTrafficPolicy, "may only be set for externally-accessible services")
	}
	if spec.HealthCheckNodePort != 0 && !hasHealthCheck(service) {
		p.invalid(specPath.Child("healthCheckNodePort"), spec.HealthCheckNodePort, "may only be set when `type` is 'LoadBalancer' and `externalTrafficPolicy` is 'Local'")
	}
}

func (p *problems) serviceUpdate(service, old *corev1.Service) {
	const fixed = "may not change once set"
	if !isAlias(service) && !isAlias(old) && service.Spec.ClusterIP != old.Spec.ClusterIP {
		p.invalid(specPath.Child("clusterIPs").Index(0), service.Spec.ClusterIPs, fixed)
	}
	if isBalanced(service) && isBalanced(old) && valueOf(service.Spec.LoadBalancerClass) != valueOf(old.Spec.LoadBalancerClass) {
		p.invalid(specPath.Child("loadBalancerClass"), service.Spec.LoadBalancerClass, fixed)
	}
	if hasHealthCheck(service) && hasHealthCheck(old) && service.Spec.HealthCheckNodePort != old.Spec.HealthCheckNodePort {
		p.forbidden(specPath.Child("healthCheckNodePort"), apivalidation.FieldImmutableErrorMsg)
	}
}

func (p *problems) servicePorts(service *corev1.Service) {
	names, ports, nodePorts := map[string]bool{}, map[corev1.ServicePort]bool{}, map[corev1.ServicePort]bool{}
	for i, port := range service.Spec.Ports {
		at := specPath.Child("ports").Index(i)
		if port.Name != "" || len(service.Spec.Ports) > 1 {
			p.format(at.Child("name"), port.Name, validation.IsDNS1123Label)
		}
		p.unique(at.Child("name"), port.Name, names)
		p.port(at.Child("port"), port.Port)
		p.protocol(at.Child("protocol"), port.Protocol)
		p.portOrName(at.Child("targetPort"), port.TargetPort)
		p.appProtocol(at, port.AppProtocol)
		if port.NodePort != 0 && service.Spec.Type == corev1.ServiceTypeClusterIP {
			p.forbidden(at.Child("nodePort"), "may not be used when `type` is 'ClusterIP'")
		}
		inside, outside := corev1.ServicePort{Protocol: port.Protocol, Port: port.Port}, corev1.ServicePort{Protocol: port.Protocol, NodePort: port.NodePort}
		if nodePorts[outside] && port.NodePort != 0 {
			p.add(field.Duplicate(at.Child("nodePort"), port.NodePort))
		}
		if ports[inside] {
			p.add(field.Duplicate(at, inside))
		}
		ports[inside], nodePorts[outside] = true, true
	}
}

func (p *problems) appProtocol(port *field.Path, protocol *string) {
	if protocol != nil {
		p.labelName(port.Child("appProtocol"), *protocol)
	}
}

var balancersPath = statusPath.Child("loadBalancer", "ingress")

func (p *problems) serviceStatus(service, _ *corev1.Service) {
	balancers := service.Status.LoadBalancer.Ingress
	if len(balancers) > 0 && !isBalanced(service) {
		p.forbidden(balancersPath, "may only be used when `spec.type` is 'LoadBalancer'")
		return
	}
	for i, balancer := range balancers {
		at := balancersPath.Index(i)
		p.balancer(at, balancer.IP, balancer.Hostname)
		if balancer.IPMode != nil && balancer.IP == "" {
			p.forbidden(at.Child("ipMode"), "may not be specified when `ip` is not set")
		} else {
			optionalOneOf(p, at, "ipMode", balancer.IPMode, "Proxy", "VIP")
		}
	}
}

func (p *problems) balancer(at *field.Path, address, hostname string) {
	if address != "" {
		p.address(at.Child("ip"), address)
	}
	p.optionalFormat(at.Child("hostname"), hostname, validation.IsDNS1123Subdomain)
	if _, err := netip.ParseAddr(hostname); err == nil {
		p.invalid(at.Child("hostname"), hostname, "must be a DNS name, not an IP address")
	}
}

func serviceCells(service *corev1.Service) []any {
	external := strings.Join(service.Spec.ExternalIPs, ",")
	if isAlias(service) {
		external = service.Spec.ExternalName
	} else if isBalanced(service) {
		orValue(&external, joined(service.Status.LoadBalancer.Ingress, func(ingress corev1.LoadBalancerIngress) string { return cmp.Or(ingress.IP, ingress.Hostname) }))
		orValue(&external, "<pending>")
	}
	ports := joined(service.Spec.Ports, func(port corev1.ServicePort) string {
		if port.NodePort != 0 {
			return fmt.Sprintf("%d:%d/%s", port.Port, port.NodePort, port.Protocol)
		}
		return fmt.Sprintf("%d/%s", port.Port, port.Protocol)
	})
	return []any{string(service.Spec.Type), orNone(service.Spec.ClusterIP), orNone(external), orNone(ports), age(service), labels.FormatLabels(service.Spec.Selector)}
}
