package rbac

import (
	"cmp"
	"slices"
	"strings"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/rehearse/rehearse/internal/launch/operator"
)

// UnusedRole lists, as kubebuilder markers, what one role grants and no run used under it.
type UnusedRole struct {
	Role  string   `json:"role"`
	Rules []string `json:"rules"`
}

// Unused lists what each of the operator's own roles grants and no run used, and among those rights the
// ones that were used under no other role either. The indexes are those that Check returned, over any
// number of runs.
func Unused(op *operator.Operator, used []int) (roles []UnusedRole, nowhere []string) {
	role := New(op, "")
	if role == nil {
		return nil, nil
	}
	var all []rbacv1.PolicyRule
	byRole := map[string][]rbacv1.PolicyRule{}
	for _, granted := range role.grants {
		if granted.builtin || len(granted.rule.Resources) == 0 {
			continue
		}
		// A role that is bound twice has two grants for each rule.
		here, elsewhere := false, false
		for _, i := range used {
			other := role.grants[i]
			if covered, _ := validation.Covers([]rbacv1.PolicyRule{granted.rule}, []rbacv1.PolicyRule{other.rule}); covered {
				here, elsewhere = here || other.role == granted.role, true
			}
		}
		if here {
			continue
		}
		if byRole[granted.role] == nil {
			roles = append(roles, UnusedRole{Role: granted.role})
		}
		byRole[granted.role] = append(byRole[granted.role], granted.rule)
		if !elsewhere {
			all = append(all, granted.rule)
		}
	}
	for i := range roles {
		roles[i].Rules = markers(byRole[roles[i].Role])
	}
	return roles, markers(all)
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
