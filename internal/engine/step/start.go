package step

import (
	"cmp"

	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Start starts a stopped controller.
type Start struct{ Lifecycle }

type startFile struct{ lifecycleFile }

func (f startFile) read(step *scenario.Step, _ *scenario.Reader) Start {
	return Start{f.lifecycle(step)}
}

func (Start) Traits() scenario.Traits { return scenario.Traits{Acts: true} }
func (s Start) Expand(e *scenario.Expander) scenario.Verb {
	return Start{Lifecycle{e.Controller(s.Controller)}}
}

func (s Start) Play(r *run.Run, _ scenario.Step) error {
	named, err := r.Supervisor.Named(s.Controller)
	return cmp.Or(run.Mistake(err), r.Supervisor.Start(named...))
}
