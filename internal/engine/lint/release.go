package lint

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// startOnPrevious holds the steps before an upgrade to the CRDs of the previous release.
func (l *Linter) startOnPrevious() {
	for _, member := range l.members {
		if member.StartsOnPrevious(l.scenario) {
			l.onPrevious = append(l.onPrevious, member)
			l.api = newAPI(slices.Concat(member.Previous.CRDs, slices.DeleteFunc(slices.Clone(l.api.crds), func(crd *apiextensionsv1.CustomResourceDefinition) bool {
				return slices.Contains(member.CRDs, crd)
			})))
		}
	}
}

// Upgrade checks that a controller, or with "" any, has yet to be upgraded. Later steps are held to its new CRDs.
func (l *Linter) Upgrade(at scenario.Position, name string) {
	named := slices.DeleteFunc(slices.Clone(l.members), func(member *operator.Operator) bool { return name != "" && member.Name != name })
	waiting := len(l.onPrevious)
	for _, member := range named {
		if i := slices.Index(l.onPrevious, member); i >= 0 {
			l.onPrevious, l.api = slices.Delete(l.onPrevious, i, i+1), newAPI(slices.Concat(member.CRDs, l.api.crds))
		}
	}
	switch {
	case !l.Complete || len(named) == 0 || len(l.onPrevious) < waiting:
	case slices.ContainsFunc(named, func(member *operator.Operator) bool { return member.Previous != nil }):
		l.Add(at, "%s", operator.UpgradedAlready)
	default:
		l.Add(at, "%s", operator.NoPrevious)
	}
}

// Standby checks that a fault has a controller with two replicas to strike: the one named, or with "" any.
func (l *Linter) Standby(at scenario.Position, fault scenario.Action, name string) {
	if l.Complete && !slices.ContainsFunc(l.members, func(member *operator.Operator) bool {
		return (name == "" || member.Name == name) && (member.Replicas > 1 || member.Previous != nil && member.Previous.Replicas > 1)
	}) {
		l.Add(at, "%s needs a standby to take over: give the controller `replicas: 2`", fault)
	}
}
