package step

import (
	"time"

	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Capture keeps the value at Path for later steps, as ${As}.
type Capture struct {
	As     string
	Object scenario.Ref
	Path   string
}

type captureFile struct {
	As string `yaml:"as,required" doc:"The variable's name: later steps write ${NAME}."`
	target
	Path string `yaml:"path,required" doc:"The field, such as status.id or spec.ports[0].port."`
	named
	Within *time.Duration `yaml:"within,beside" doc:"How long the field may take to appear."`
}

func (f captureFile) read(step *scenario.Step, r *scenario.Reader) Capture {
	f.fill(step)
	if step.Within = f.Within; f.As != "" {
		r.DefineVariable(step.Locate("as"), f.As)
	}
	return Capture{As: f.As, Object: f.ref(step, r), Path: f.Path}
}

func (Capture) Traits() scenario.Traits { return scenario.Traits{Reads: true} }
func (c Capture) Subject() string       { return words(c.As, "from", c.Object.String()) }

func (c Capture) Expand(e *scenario.Expander) scenario.Verb {
	return Capture{As: c.As, Object: e.Ref(c.Object), Path: e.Text(c.Path)}
}

func (c Capture) Marshal(scenario.Step) (any, scenario.Fields) {
	return append(scenario.Fields{}.Set("as", c.As), c.Object.Fields()...).Set("path", c.Path), nil
}

func (c Capture) Lint(l *lint.Linter, step scenario.Step) {
	if resource, _ := l.Ref(step, &c.Object); !lint.Unsettled(c.Path) {
		l.Include(step.Locate("path"), match.ValidatePath(l.Schema(resource), c.Path))
	}
}

func (c Capture) Play(r *run.Run, step scenario.Step) error {
	t, err := r.Objects.Resolve(c.Object)
	if err != nil {
		return err
	}
	found, err := r.Await(step, func() (found bool, err error) {
		object, err := r.Objects.Get(t)
		if object != nil {
			r.Captured[c.As], found = match.Field(object, c.Path)
		}
		return found, err
	})
	if err == nil && !found {
		return run.Failf(&t.Key, "%v has no %s to capture", t.Key, c.Path)
	}
	return err
}
