package run

import (
	"errors"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Live is a run whose steps come one by one from Go code. Once a call has failed, the run is over
// and every later call fails the same way.
type Live struct {
	run *Run
	err error
}

func (r *Run) playScript() error {
	copied := *r.Scenario
	copied.Given, copied.Steps = slices.Clone(copied.Given), nil
	r.Scenario = &copied
	live := &Live{run: r}
	r.Script(live)
	return live.err
}

func (l *Live) try(action func() error) error {
	if l.err == nil {
		l.err = action()
	}
	return l.err
}

// Abort ends the run for a mistake in the script.
func (l *Live) Abort(at scenario.Position, mistake error) {
	_ = l.try(func() error { return &BadInput{at, mistake} })
}

// Given adds objects that exist before the controllers start.
func (l *Live) Given(at scenario.Position, manifests []scenario.Manifest) error {
	return l.try(func() error {
		if l.run.started {
			return &BadInput{at, errors.New("given objects must come before the first step")}
		}
		l.run.Scenario.Given = append(l.run.Scenario.Given, manifests...)
		return nil
	})
}

// Do plays one more step.
func (l *Live) Do(step scenario.Step) error {
	return l.try(func() error {
		s := l.run.Scenario
		s.Steps = append(s.Steps, step)
		return l.run.playStep(len(s.Steps) - 1)
	})
}

// Get reads an object, which is nil when there is none.
func (l *Live) Get(ref scenario.Ref) (object *kube.Object, err error) {
	err = l.try(func() error {
		if err := l.run.start(); err != nil {
			return err
		}
		t, err := l.run.Objects.Resolve(ref)
		if err == nil {
			object, err = l.run.Objects.Get(t)
		}
		return err
	})
	return object, err
}

// Namespace returns the run's namespace.
func (l *Live) Namespace() string { return l.run.World.Namespace() }

// Catalog returns the kinds that the server has.
func (l *Live) Catalog() *kube.Catalog { return l.run.Objects.Catalog() }

// Captured returns the value of an earlier capture.
func (l *Live) Captured(name string) any { return l.run.Captured[name] }

// Mail returns the mail that has been accepted so far.
func (l *Live) Mail() []mock.Mail { return l.run.Mail() }
