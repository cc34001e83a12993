package step

import (
	"cmp"

	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// Stop stops a controller.
type Stop struct{ Lifecycle }

type stopFile struct{ lifecycleFile }

func (f stopFile) read(step *scenario.Step, _ *scenario.Reader) Stop { return Stop{f.lifecycle(step)} }

func (Stop) Traits() scenario.Traits { return scenario.Traits{Acts: true, Stops: true} }
func (s Stop) Expand(e *scenario.Expander) scenario.Verb {
	return Stop{Lifecycle{e.Controller(s.Controller)}}
}

func (s Stop) Play(r *run.Run, _ scenario.Step) error {
	named, err := r.Supervisor.Named(s.Controller)
	return cmp.Or(run.Mistake(err), r.Supervisor.Stop(history.Stopped, named...))
}
