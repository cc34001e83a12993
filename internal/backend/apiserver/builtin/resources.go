package builtin

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"
)

func isHugePages(name corev1.ResourceName) bool {
	return strings.HasPrefix(string(name), corev1.ResourceHugePagesPrefix)
}

// isExtended reports whether a resource is not Kubernetes' own, and so comes in whole pieces.
func isExtended(name corev1.ResourceName) bool {
	return strings.Contains(string(name), "/") && !strings.Contains(string(name), corev1.ResourceDefaultNamespacePrefix)
}

func isFractional(quantity resource.Quantity) bool { return quantity.MilliValue()%1000 != 0 }

func (p *problems) resources(at *field.Path, resources corev1.ResourceRequirements) {
	if len(resources.Limits)+len(resources.Requests) == 0 {
		return
	}
	paged, computes := false, false
	for i, list := range [...]corev1.ResourceList{resources.Limits, resources.Requests} {
		for _, name := range sortedKeys(list) {
			at := at.Child([...]string{"limits", "requests"}[i]).Key(string(name))
			p.containerResourceName(at, name)
			p.quantity(at, list[name], isExtended(name))
			paged, computes = paged || isHugePages(name), computes || name == corev1.ResourceCPU || name == corev1.ResourceMemory
		}
	}
	for _, name := range sortedKeys(resources.Requests) {
		request := resources.Requests[name]
		limit, limited := resources.Limits[name]
		switch exact := isHugePages(name) || isExtended(name); {
		case exact && !limited:
			p.required(at.Child("limits"), "Limit must be set for non overcommitable resources")
		case exact && request.Cmp(limit) != 0:
			p.invalid(at.Child("requests"), request.String(), fmt.Sprintf("must be equal to %s limit of %s", name, limit.String()))
		case limited && request.Cmp(limit) > 0:
			p.invalid(at.Child("requests"), request.String(), fmt.Sprintf("must be less than or equal to %s limit of %s", name, limit.String()))
		}
	}
	if paged && !computes {
		p.forbidden(at, "HugePages require cpu or memory")
	}
}

func (p *problems) containerResourceName(at *field.Path, name corev1.ResourceName) {
	switch {
	case name == corev1.ResourceCPU, name == corev1.ResourceMemory, name == corev1.ResourceEphemeralStorage:
	case strings.Contains(string(name), "/"), isHugePages(name):
		p.labelName(at, string(name))
	case name == corev1.ResourceStorage:
		p.invalid(at, name, "must be a standard resource for containers")
	default:
		p.invalid(at, name, "must be a standard resource type or fully qualified", "must be a standard resource for containers")
	}
}

func (p *problems) quantity(at *field.Path, quantity resource.Quantity, whole bool) {
	if quantity.Sign() < 0 {
		p.invalid(at, quantity.String(), "must be greater than or equal to 0")
	}
	if whole && isFractional(quantity) {
		p.invalid(at, quantity.String(), "must be an integer")
	}
}

// podResources checks that the resources of a pod as a whole leave room for its containers.
func (p *problems) podResources(at *field.Path, spec *corev1.PodSpec) {
	p.resources(at, *spec.Resources)
	needed := resourcehelper.AggregateContainerRequests(&corev1.Pod{Spec: *spec}, resourcehelper.PodResourcesOptions{})
	for _, name := range sortedKeys(spec.Resources.Requests) {
		if request, need := spec.Resources.Requests[name], needed[name]; need.Cmp(request) > 0 {
			p.invalid(at.Child("requests").Key(string(name)), request.String(), "must be greater than or equal to aggregate container requests of "+need.String())
		}
	}
	for _, name := range sortedKeys(spec.Resources.Limits) {
		for i, container := range spec.Containers {
			if limit, own := spec.Resources.Limits[name], container.Resources.Limits[name]; own.Cmp(limit) > 0 {
				p.invalid(at.Child("containers").Index(i).Key(string(name)).Child("limits"), own.String(), "must be less than or equal to pod limits of "+limit.String())
			}
		}
	}
}

// completePodResources derives from its containers what a pod's own resources leave out.
func completePodResources(pod *corev1.Pod) {
	own := pod.Spec.Resources
	if own == nil || len(own.Requests)+len(own.Limits) == 0 {
		return
	}
	requests := resourcehelper.AggregateContainerRequests(pod, resourcehelper.PodResourcesOptions{})
	maps.DeleteFunc(requests, func(name corev1.ResourceName, _ resource.Quantity) bool {
		return name != corev1.ResourceCPU && name != corev1.ResourceMemory
	})
	fillResources(&own.Requests, requests)
	fillResources(&own.Requests, own.Limits)
	limits := resourcehelper.AggregateContainerLimits(pod, resourcehelper.PodResourcesOptions{})
	for name, request := range own.Requests {
		if slices.ContainsFunc(containersOf(&pod.Spec), func(container *corev1.Container) bool {
			_, limited := container.Resources.Limits[name]
			return !limited
		}) {
			continue
		}
		limit := limits[name]
		if request.Cmp(limit) > 0 {
			limit = request
		}
		fillResources(&own.Limits, corev1.ResourceList{name: limit})
	}
}
func roundToMillis(lists ...corev1.ResourceList) {
	for _, list := range lists {
		for name, quantity := range list {
			if exact := quantity.RoundUp(resource.Milli); !exact {
				list[name] = quantity
			}
		}
	}
}

// fillResources adds to a list what only another has.
func fillResources(list *corev1.ResourceList, from corev1.ResourceList) {
	for name, quantity := range from {
		if _, given := (*list)[name]; given {
			continue
		}
		if *list == nil {
			*list = corev1.ResourceList{}
		}
		(*list)[name] = quantity.DeepCopy()
	}
}

func qualityOfService(spec *corev1.PodSpec) corev1.PodQOSClass {
	var all []corev1.ResourceRequirements
	for _, container := range containersOf(spec) {
		all = append(all, container.Resources)
	}
	if spec.Resources != nil {
		all = []corev1.ResourceRequirements{*spec.Resources}
	}
	asks, exact := false, true
	for _, resources := range all {
		for _, name := range [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
			request, limit := resources.Requests[name], resources.Limits[name]
			asks = asks || request.Sign() > 0 || limit.Sign() > 0
			exact = exact && limit.Sign() > 0 && request.Cmp(limit) == 0
		}
	}
	switch {
	case !asks:
		return corev1.PodQOSBestEffort
	case exact:
		return corev1.PodQOSGuaranteed
	default:
		return corev1.PodQOSBurstable
	}
}

func (p *problems) resourceClaims(pod *field.Path, spec *corev1.PodSpec) {
	names := map[string]bool{}
	for i, claim := range spec.ResourceClaims {
		at := pod.Child("resourceClaims").Index(i)
		p.format(at.Child("name"), claim.Name, validation.IsDNS1123Label)
		p.unique(at.Child("name"), claim.Name, names)
		if (claim.ResourceClaimName == nil) == (claim.ResourceClaimTemplateName == nil) {
			p.invalid(at, claim, "must specify one of: `resourceClaimName`, `resourceClaimTemplateName`")
		}
		p.optionalFormat(at.Child("resourceClaimName"), valueOf(claim.ResourceClaimName), validation.IsDNS1123Subdomain)
		p.optionalFormat(at.Child("resourceClaimTemplateName"), valueOf(claim.ResourceClaimTemplateName), validation.IsDNS1123Subdomain)
	}
	for i := range spec.Containers {
		for j, claim := range spec.Containers[i].Resources.Claims {
			if !names[claim.Name] {
				p.add(field.NotFound(pod.Child("containers").Index(i).Child("resources", "claims").Index(j), claim.Name))
			}
		}
	}
}
