package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// ruleGroup is a list of unused rules under its heading.
type ruleGroup struct {
	Title string
	Rules []string
}

// ruleGroups has none when nothing ran, which says nothing of what a controller needs.
func (r *Report) ruleGroups() (groups []ruleGroup) {
	if r.nothingRan() {
		return nil
	}
	add := func(rules []string, format string, args ...any) {
		if len(rules) > 0 {
			groups = append(groups, ruleGroup{fmt.Sprintf(format, args...), rules})
		}
	}
	for _, unused := range r.UnusedRules {
		if unused.Roles == nil {
			add(unused.Rules, "granted to %s, and used by no scenario in this run", unused.Controller)
		}
		for _, role := range unused.Roles {
			add(keepVerbs(role.Rules, unused.Rules, true), "granted to %s by %s, and used by no scenario in this run", unused.Controller, role.Role)
			add(keepVerbs(role.Rules, unused.Rules, false), "granted to %s by %s, and used only under another role", unused.Controller, role.Role)
		}
	}
	return groups
}

func unusedInBoth(a, b []UnusedRules) []UnusedRules {
	var both []UnusedRules
	for _, ours := range a {
		place := slices.IndexFunc(b, func(theirs UnusedRules) bool {
			return theirs.Controller == ours.Controller && theirs.Project == ours.Project
		})
		if place < 0 {
			continue
		}
		ours.Rules, ours.Roles = keepVerbs(ours.Rules, b[place].Rules, true), rolesUnusedInBoth(ours.Roles, b[place].Roles)
		if len(ours.Rules)+len(ours.Roles) > 0 {
			both = append(both, ours)
		}
	}
	return both
}

func rolesUnusedInBoth(a, b []rbac.UnusedRole) (both []rbac.UnusedRole) {
	for _, ours := range a {
		if place := slices.IndexFunc(b, func(theirs rbac.UnusedRole) bool { return theirs.Role == ours.Role }); place >= 0 {
			if ours.Rules = keepVerbs(ours.Rules, b[place].Rules, true); len(ours.Rules) > 0 {
				both = append(both, ours)
			}
		}
	}
	return both
}

// keepVerbs keeps, of the kubebuilder markers in a, either the verbs that b has too or those that it lacks.
func keepVerbs(a, b []string, inB bool) []string {
	const separator = ",verbs="
	theirs := map[string][]string{}
	for _, marker := range b {
		target, verbs, _ := strings.Cut(marker, separator)
		theirs[target] = strings.Split(verbs, ";")
	}
	markers := []string{}
	for _, marker := range a {
		target, verbs, _ := strings.Cut(marker, separator)
		kept := slices.DeleteFunc(strings.Split(verbs, ";"), func(verb string) bool { return slices.Contains(theirs[target], verb) != inB })
		if len(kept) > 0 {
			markers = append(markers, target+separator+strings.Join(kept, ";"))
		}
	}
	return markers
}
