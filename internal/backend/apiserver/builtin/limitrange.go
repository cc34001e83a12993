package builtin

import (
	"fmt"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	utilerrors "k8s.io/apimachinery/pkg/util/errors"
	"k8s.io/apimachinery/pkg/util/validation/field"
	resourcehelper "k8s.io/component-helpers/resource"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

var limitRanges = corev1.Resource("limitranges")

func limitRangeRules() strategy.Rules[*corev1.LimitRange] {
	return strategy.Rules[*corev1.LimitRange]{
		CreateOnUpdate: true, Validate: judge((*problems).limitRange),
		Default: func(limits *corev1.LimitRange) {
			for i := range limits.Spec.Limits {
				if item := &limits.Spec.Limits[i]; item.Type == corev1.LimitTypeContainer {
					fillResources(&item.Default, item.Max)
					fillResources(&item.DefaultRequest, item.Default)
					fillResources(&item.DefaultRequest, item.Min)
				}
			}
		},
	}
}

func (p *problems) limitRange(limits, _ *corev1.LimitRange) {
	types := map[string]bool{}
	for i, item := range limits.Spec.Limits {
		at := specPath.Child("limits").Index(i)
		switch item.Type {
		case corev1.LimitTypeContainer:
		case corev1.LimitTypePod:
			p.forbidGiven(at, "may not be specified when `type` is 'Pod'", map[string]bool{"default": len(item.Default) > 0, "defaultRequest": len(item.DefaultRequest) > 0})
		case corev1.LimitTypePersistentVolumeClaim:
			_, least := item.Min[corev1.ResourceStorage]
			if _, most := item.Max[corev1.ResourceStorage]; !least && !most {
				p.required(at.Child("limits"), "either minimum or maximum storage value is required, but neither was provided")
			}
		default:
			if !strings.Contains(string(item.Type), "/") {
				p.invalid(at.Child("type"), item.Type, "must be a standard limit type or fully qualified")
			}
		}
		p.unique(at.Child("type"), string(item.Type), types)
		p.limitOrder(at, item)
	}
}

// limitOrder checks that min, defaultRequest, default and max never fall.
func (p *problems) limitOrder(at *field.Path, item corev1.LimitRangeItem) {
	ordered := func(blamed, lowName string, low corev1.ResourceList, highName string, high corev1.ResourceList) {
		for _, name := range sortedKeys(low) {
			least := low[name]
			if most, bounded := high[name]; bounded && least.Cmp(most) > 0 {
				p.invalid(at.Child(blamed).Key(string(name)), least.String(), fmt.Sprintf("%s value %s is greater than %s value %s", lowName, &least, highName, &most))
			}
		}
	}
	ordered("min", "min", item.Min, "max", item.Max)
	ordered("defaultRequest", "min", item.Min, "default request", item.DefaultRequest)
	ordered("defaultRequest", "default request", item.DefaultRequest, "max", item.Max)
	ordered("defaultRequest", "default request", item.DefaultRequest, "default limit", item.Default)
	ordered("default", "min", item.Min, "default", item.Default)
	ordered("default", "default", item.Default, "max", item.Max)
}

// applyLimitRange gives containers a namespace's default resources, and notes that it did.
func applyLimitRange(pod *corev1.Pod, limits *corev1.LimitRange) {
	var notes []string
	fill := func(list *corev1.ResourceList, defaults corev1.ResourceList, what string) {
		var added []string
		for _, name := range sortedKeys(defaults) {
			if _, given := (*list)[name]; !given {
				added = append(added, string(name))
			}
		}
		if fillResources(list, defaults); len(added) > 0 {
			notes = append(notes, strings.Join(added, ", ")+" "+what)
		}
	}
	for _, item := range limits.Spec.Limits {
		if item.Type != corev1.LimitTypeContainer {
			continue
		}
		for i, containers := range [...][]corev1.Container{pod.Spec.Containers, pod.Spec.InitContainers} {
			for j := range containers {
				whom := [...]string{" for container ", " for init container "}[i] + containers[j].Name
				fill(&containers[j].Resources.Requests, item.DefaultRequest, "request"+whom)
				fill(&containers[j].Resources.Limits, item.Default, "limit"+whom)
			}
		}
	}
	if len(notes) > 0 {
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, "kubernetes.io/limit-ranger", "LimitRanger plugin set: "+strings.Join(notes, "; "))
	}
}

// checkLimits returns the objections of a namespace's first LimitRange that has any.
func checkLimits(cluster strategy.Cluster, namespace string, check func(corev1.LimitRangeItem) []error) error {
	for _, limits := range cluster.List(limitRanges, namespace) {
		var objections []error
		for _, item := range limits.(*corev1.LimitRange).Spec.Limits {
			objections = append(objections, check(item)...)
		}
		if len(objections) > 0 {
			return utilerrors.NewAggregate(objections)
		}
	}
	return nil
}

func podExcesses(item corev1.LimitRangeItem, pod *corev1.Pod) (objections []error) {
	switch item.Type {
	case corev1.LimitTypeContainer:
		for _, container := range containersOf(&pod.Spec) {
			objections = append(objections, excesses(item, container.Resources.Requests, container.Resources.Limits)...)
		}
	case corev1.LimitTypePod:
		options := resourcehelper.PodResourcesOptions{ExcludeOverhead: true}
		objections = excesses(item, resourcehelper.PodRequests(pod, options), resourcehelper.PodLimits(pod, options))
	}
	return objections
}

func claimExcesses(item corev1.LimitRangeItem, claim *corev1.PersistentVolumeClaim) []error {
	if item.Type != corev1.LimitTypePersistentVolumeClaim {
		return nil
	}
	return excesses(item, claim.Spec.Resources.Requests, nil)
}

func excesses(item corev1.LimitRangeItem, requests, limits corev1.ResourceList) (objections []error) {
	check := func(bound string, bounds corev1.ResourceList, beyond int, what string, given corev1.ResourceList) {
		for _, name := range sortedKeys(bounds) {
			allowed := bounds[name]
			rule := fmt.Sprintf("%s %s usage per %s is %s", bound, name, item.Type, &allowed)
			if amount, found := given[name]; !found {
				objections = append(objections, fmt.Errorf("%s.  No %s is specified", rule, what))
			} else if amount.Cmp(allowed) == beyond {
				objections = append(objections, fmt.Errorf("%s, but %s is %s", rule, what, &amount))
			}
		}
	}
	check("minimum", item.Min, -1, "request", requests)
	if item.Type == corev1.LimitTypePersistentVolumeClaim {
		check("maximum", item.Max, 1, "request", requests)
		return objections
	}
	check("maximum", item.Max, 1, "limit", limits)
	for _, name := range sortedKeys(item.MaxLimitRequestRatio) {
		allowed, request, limit := item.MaxLimitRequestRatio[name], requests[name], limits[name]
		rule := fmt.Sprintf("%s max limit to request ratio per %s is %s", name, item.Type, &allowed)
		if request.IsZero() || limit.IsZero() {
			objections = append(objections, fmt.Errorf("%s, but the request or the limit is missing or 0", rule))
		} else if ratio := float64(limit.MilliValue()) / float64(request.MilliValue()); ratio*1000 > float64(allowed.MilliValue()) {
			objections = append(objections, fmt.Errorf("%s, but provided ratio is %f", rule, ratio))
		}
	}
	return objections
}
