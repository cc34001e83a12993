package step

import (
	"time"

	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Wait lets time pass.
type Wait struct{ For time.Duration }

type waitFile struct {
	For time.Duration `yaml:"for,required,short" doc:"How long."`
	acting
}

func (f waitFile) read(step *scenario.Step, _ *scenario.Reader) Wait {
	f.fill(step)
	return Wait{f.For}
}

func (w Wait) Traits() scenario.Traits                      { return scenario.Traits{Acts: true, Waits: w.For} }
func (w Wait) Subject() string                              { return scenario.SpellDuration(w.For) }
func (w Wait) Expand(*scenario.Expander) scenario.Verb      { return w }
func (w Wait) Marshal(scenario.Step) (any, scenario.Fields) { return w.Subject(), nil }
func (Wait) Lint(*lint.Linter, scenario.Step)               {}

func (w Wait) Play(r *run.Run, _ scenario.Step) error {
	if w.For > r.Timing.LongestWait {
		return run.TooLong(w.For)
	}
	return r.Scheduler.Elapse(w.For)
}
