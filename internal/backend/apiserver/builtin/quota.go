package builtin

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

func quotaRules() strategy.Rules[*corev1.ResourceQuota] {
	return strategy.Rules[*corev1.ResourceQuota]{
		Default: func(quota *corev1.ResourceQuota) {
			roundToMillis(quota.Spec.Hard, quota.Status.Hard, quota.Status.Used)
		},
		Validate: judge((*problems).quota), ReturnsDeleted: true,
	}
}

var (
	meteredResources = []string{"cpu", "memory", "ephemeral-storage"}
	countedResources = []string{
		"pods", "services", "services.nodeports", "services.loadbalancers", "replicationcontrollers", "resourcequotas",
		"secrets", "configmaps", "persistentvolumeclaims",
	}
)

func (p *problems) quota(quota, old *corev1.ResourceQuota) {
	for _, name := range sortedKeys(quota.Spec.Hard) {
		at, text := specPath.Child("hard").Key(string(name)), string(name)
		counted, bare := slices.Contains(countedResources, text), strings.TrimPrefix(text, "requests.")
		switch {
		case strings.Contains(text, "/"):
			p.labelName(at, text)
		case counted, name == corev1.ResourceRequestsStorage, isHugePages(corev1.ResourceName(bare)):
		case !slices.Contains(meteredResources, bare) && !slices.Contains(meteredResources, strings.TrimPrefix(text, "limits.")):
			p.invalid(at, name, "must be a standard resource for quota")
		}
		p.quantity(at, quota.Spec.Hard[name], counted || isExtended(name) && bare == text)
	}
	if old != nil {
		p.immutable(specPath.Child("scopes"), slices.Sorted(slices.Values(quota.Spec.Scopes)), slices.Sorted(slices.Values(old.Spec.Scopes)))
	}
}
