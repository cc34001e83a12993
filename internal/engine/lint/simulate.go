package lint

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

// simulated checks, after the last step, that what the scenario asks to be simulated has its kinds.
func (l *Linter) simulated() {
	s := l.scenario
	if slices.Contains(s.Simulate, scenario.FeatureCertManager) && l.api.definition(schema.GroupKind{Group: "cert-manager.io", Kind: "Certificate"}) == nil {
		l.Add(s.Source.Locate(s.At, "simulate"), "certManager needs cert-manager's CRDs: add their file to the controller's crds, or to given")
	}
}
