package rbac

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Unused lists, as kubebuilder markers, what the operator's own roles grant and no run used. The
// indexes are those that Check returned, over any number of runs.
func Unused(op *operator.Operator, used []int) []string {
	role := New(op, "")
	if role == nil {
		return nil
	}
	var unused []rbacv1.PolicyRule
	for i, grant := range role.grants {
		if !grant.builtin && len(grant.rule.Resources) > 0 && !slices.Contains(used, i) {
			unused = append(unused, grant.rule)
		}
	}
	return markers(unused)
}

func (n need) marker() string {
	return markers([]rbacv1.PolicyRule{rule(n.verb, n.group, n.resource)})[0]
}

// markers writes rules of one verb each as kubebuilder markers, one for each resource.
func markers(singles []rbacv1.PolicyRule) []string {
	var targets []string
	verbs := map[string][]string{}
	for _, single := range singles {
		var target string
		if len(single.NonResourceURLs) > 0 {
			target = "urls=" + single.NonResourceURLs[0]
		} else {
			target = "groups=" + cmp.Or(single.APIGroups[0], `""`) + ",resources=" + single.Resources[0]
		}
		if len(single.ResourceNames) > 0 {
			target += ",resourceNames=" + single.ResourceNames[0]
		}
		if verbs[target] == nil {
			targets = append(targets, target)
		}
		if !slices.Contains(verbs[target], single.Verbs[0]) {
			verbs[target] = append(verbs[target], single.Verbs[0])
		}
	}
	var lines []string
	for _, target := range targets {
		lines = append(lines, "// +kubebuilder:rbac:"+target+",verbs="+strings.Join(verbs[target], ";"))
	}
	return lines
}
