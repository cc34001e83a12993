package step

import (
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Upgrade replaces a controller's previous release by its own. A scenario that has it starts on the previous one.
type Upgrade struct{ Lifecycle }

type upgradeFile struct{ lifecycleFile }

func (f upgradeFile) read(step *scenario.Step, _ *scenario.Reader) Upgrade {
	return Upgrade{f.lifecycle(step)}
}

func (Upgrade) Traits() scenario.Traits { return scenario.Traits{Acts: true, Upgrades: true} }
func (s Upgrade) Expand(e *scenario.Expander) scenario.Verb {
	return Upgrade{Lifecycle{e.Controller(s.Controller)}}
}

func (s Upgrade) Lint(l *lint.Linter, step scenario.Step) {
	s.Lifecycle.Lint(l, step)
	l.Upgrade(step.At, s.Controller)
}

func (s Upgrade) Play(r *run.Run, _ scenario.Step) error {
	named, err := r.Supervisor.Named(s.Controller)
	if err != nil {
		return run.Mistake(err)
	}
	return r.Upgrade(named)
}
