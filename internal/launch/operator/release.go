package operator

import (
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Why a step cannot upgrade.
const (
	NoPrevious      = "there is no release to upgrade from: give the controller `previous` in the project file, or in Go a Previous"
	UpgradedAlready = "an earlier step has upgraded the controller, and there is only one previous release"
)

// StartsOnPrevious reports whether a scenario upgrades the controller.
func (op *Operator) StartsOnPrevious(s *scenario.Scenario) bool {
	return op.Previous != nil && slices.ContainsFunc(s.Steps, func(step scenario.Step) bool {
		return step.Upgrades() && (step.Verb.Subject() == "" || step.Verb.Subject() == op.Name)
	})
}

// AddCRDs adds the CRDs whose names are new.
func AddCRDs(all, more []*apiextensionsv1.CustomResourceDefinition) []*apiextensionsv1.CustomResourceDefinition {
	for _, definition := range more {
		if !slices.ContainsFunc(all, func(other *crd) bool { return other.Name == definition.Name }) {
			all = append(all, definition)
		}
	}
	return all
}
