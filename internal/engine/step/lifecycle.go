package step

import (
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Lifecycle is what restart, stop, start and upgrade share. An empty Controller means all of the scenario's.
type Lifecycle struct{ Controller string }

type lifecycleFile struct {
	Controller string `yaml:"controller,short" doc:"One of the scenario's controllers. The default is all."`
	settling
}

func (f lifecycleFile) lifecycle(step *scenario.Step) Lifecycle {
	f.fill(step)
	if controller := step.Source.Get("controller"); controller != nil && controller.Value == true {
		return Lifecycle{} // restart: true
	}
	return Lifecycle{f.Controller}
}

func (l Lifecycle) Subject() string { return l.Controller }

func (l Lifecycle) Marshal(scenario.Step) (any, scenario.Fields) {
	return scenario.Fields{}.Set("controller", l.Controller).Short(), nil
}

func (l Lifecycle) Lint(linter *lint.Linter, step scenario.Step) {
	linter.Controller(step.Locate("controller"), l.Controller)
}
