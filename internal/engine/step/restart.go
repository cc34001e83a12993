package step

import (
	"cmp"

	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// Restart stops a controller and starts it again.
type Restart struct{ Lifecycle }

type restartFile struct{ lifecycleFile }

func (f restartFile) read(step *scenario.Step, _ *scenario.Reader) Restart {
	return Restart{f.lifecycle(step)}
}

func (Restart) Traits() scenario.Traits { return scenario.Traits{Acts: true} }
func (s Restart) Expand(e *scenario.Expander) scenario.Verb {
	return Restart{Lifecycle{e.Controller(s.Controller)}}
}

func (s Restart) Play(r *run.Run, _ scenario.Step) error {
	named, err := r.Supervisor.Named(s.Controller)
	return cmp.Or(run.Mistake(err), r.Supervisor.Restart(history.Stopped, named...))
}
