package builtin

import (
	"cmp"
	"net/netip"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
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
		Parts: statusPart(func(p *problems, ingress, _ *networkingv1.Ingress) {
			for i, balancer := range ingress.Status.LoadBalancer.Ingress {
				p.balancer(balancersPath.Index(i), balancer.IP, balancer.Hostname)
			}
		}),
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
	for _, part := range [...]string{"//", "/./", "/../", "%2f", "%2F"} {
		closed := strings.TrimSuffix(path.Path, "/") + "/"
		if *path.PathType != networkingv1.PathTypeImplementationSpecific && strings.Contains(closed, part) {
			p.invalid(at.Child("path"), path.Path, "must not contain '"+part+"'")
		}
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
		p.localReference(at.Child("resource"), backend.Resource.APIGroup, backend.Resource.Kind, backend.Resource.Name)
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

func (p *problems) localReference(at *field.Path, group *string, kind, name string) {
	if group != nil {
		p.invalid(at.Child("apiGroup"), *group, validation.IsDNS1123Subdomain(*group)...)
	}
	p.format(at.Child("kind"), kind, content.IsPathSegmentName)
	p.format(at.Child("name"), name, content.IsPathSegmentName)
}

func ingressClassRules() strategy.Rules[*networkingv1.IngressClass] {
	return strategy.Rules[*networkingv1.IngressClass]{
		Default: func(class *networkingv1.IngressClass) {
			if class.Spec.Parameters != nil {
				orDefault(&class.Spec.Parameters.Scope, networkingv1.IngressClassParametersReferenceScopeCluster)
			}
		},
		Changed: specChanged[*networkingv1.IngressClass], Validate: judge((*problems).ingressClass),
	}
}

func (p *problems) ingressClass(class, old *networkingv1.IngressClass) {
	p.add(validation.IsDomainPrefixedPath(specPath.Child("controller"), class.Spec.Controller)...)
	if old != nil {
		p.immutable(specPath.Child("controller"), class.Spec.Controller, old.Spec.Controller)
	}
	at, parameters := specPath.Child("parameters"), class.Spec.Parameters
	if parameters == nil {
		return
	}
	p.localReference(at, parameters.APIGroup, parameters.Kind, parameters.Name)
	oneOf(p, at.Child("scope"), *parameters.Scope, "Cluster", "Namespace")
	if *parameters.Scope == "Namespace" && parameters.Namespace == nil {
		p.required(at.Child("namespace"), "`parameters.scope` is set to 'Namespace'")
	} else if *parameters.Scope == "Cluster" && parameters.Namespace != nil {
		p.forbidden(at.Child("namespace"), "`parameters.scope` is set to 'Cluster'")
	}
}
