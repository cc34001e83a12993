package kinds

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/validate/content"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

var (
	// labelNamed are the built-in kinds whose names are DNS labels.
	labelNamed = []string{"Namespace", "Service", "StatefulSet.apps"}
	// subdomainGroups name their kinds by DNS subdomains, but for those in freelyNamed.
	subdomainGroups = []string{
		"", "apps", "batch", "autoscaling", "admissionregistration.k8s.io", "apiextensions.k8s.io", "coordination.k8s.io",
		"discovery.k8s.io", "networking.k8s.io", "node.k8s.io", "scheduling.k8s.io", "storage.k8s.io",
	}
	freelyNamed = []string{"Event", "IPAddress.networking.k8s.io", "LeaseCandidate.coordination.k8s.io", "CSIDriver.storage.k8s.io"}
)

// BrokenNameRule words the rule that keeps any object of a kind from having a name, or returns "".
func (k *Kinds) BrokenNameRule(kind schema.GroupVersionKind, name string) string {
	qualified := kind.GroupKind().String()
	custom := k != nil && k.custom[kind] != nil
	switch {
	case slices.Contains(labelNamed, qualified):
		if validation.IsDNS1123Label(name) != nil {
			return "up to 63 lower-case letters, digits and -, with a letter or digit at each end"
		}
	case custom || slices.Contains(subdomainGroups, kind.Group) && !slices.Contains(freelyNamed, qualified):
		if validation.IsDNS1123Subdomain(name) != nil {
			return "up to 253 lower-case letters, digits, - and ., with a letter or digit at each end"
		}
	case content.IsPathSegmentName(name) != nil:
		return "any text without / or %, but for . and .."
	}
	return ""
}
