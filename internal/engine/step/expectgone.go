package step

import (
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// ExpectGone waits until an object does not exist.
type ExpectGone struct{ Object scenario.Ref }

type expectGoneFile struct {
	target
	expecting
}

func (f expectGoneFile) read(step *scenario.Step, r *scenario.Reader) ExpectGone {
	f.fill(step)
	return ExpectGone{f.ref(step, r)}
}

func (ExpectGone) Traits() scenario.Traits                     { return scenario.Traits{Expects: true} }
func (x ExpectGone) Subject() string                           { return x.Object.String() }
func (x ExpectGone) Expand(e *scenario.Expander) scenario.Verb { return ExpectGone{e.Ref(x.Object)} }
func (x ExpectGone) Marshal(scenario.Step) (any, scenario.Fields) {
	return x.Object.Fields().Short(), nil
}
func (x ExpectGone) Lint(l *lint.Linter, step scenario.Step) { l.AbsentRef(step, x.Object) }

func (x ExpectGone) Play(r *run.Run, step scenario.Step) error {
	t, err := r.Objects.Resolve(x.Object)
	if err == nil {
		err = r.Objects.ExpectNone(t, nil)
	}
	if err != nil {
		return err
	}
	return r.Expect(step, func() (*run.Failure, error) {
		object, err := r.Objects.Get(t)
		if object == nil {
			return nil, err
		}
		key := kube.KeyOf(object)
		if object.GetDeletionTimestamp() != nil && len(object.GetFinalizers()) > 0 {
			return run.Failf(&key, "%v is still terminating, held by %s", key, strings.Join(object.GetFinalizers(), ", ")), nil
		}
		return run.Failf(&key, "%v still exists", key), nil
	})
}
