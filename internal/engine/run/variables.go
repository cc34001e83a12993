package run

import (
	"strings"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// lookup gives the value of a ${name} in a step.
func (r *Run) lookup(name string) (value any, known bool, err error) {
	if name == "NAMESPACE" {
		return r.World.Namespace(), true, nil
	}
	if value, captured := r.Captured[name]; captured {
		return value, true, nil
	}
	if object, found := strings.CutPrefix(name, "uid:"); found {
		kind, objectName, _ := strings.Cut(object, "/")
		_, owner, err := r.Objects.Need(scenario.Ref{Kind: kind, Name: objectName})
		if err != nil {
			return "", true, err
		}
		return string(owner.GetUID()), true, nil
	}
	if service, found := scenario.MockOf(name); found && strings.HasSuffix(name, ".url") {
		return mock.URL(service), true, r.Mocks.CheckRoute(service, "")
	}
	return vars.Env(name)
}
