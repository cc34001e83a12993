package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// Live is a run whose steps come one by one from Go code. Once a call has failed, the run is over
// and every later call fails the same way.
type Live struct {
	run *run
	err error
}

// JudgeLive is Judge for a scenario that script tells. The steps that it took are played again for
// the idempotent check; script itself runs again only if a clock stalls.
func (e *Engine) JudgeLive(ctx context.Context, job verdict.Job, script func(*Live)) verdict.Result {
	return e.judge(ctx, job, script)
}

func (r *run) improvise() error {
	told := *r.scenario
	told.Given, told.Steps = slices.Clone(told.Given), nil
	r.scenario = &told
	live := &Live{run: r}
	r.script(live)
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
	_ = l.try(func() error { return &badInput{at, mistake} })
}

// Given adds objects that exist before the controllers start.
func (l *Live) Given(at scenario.Position, manifests []scenario.Manifest) error {
	return l.try(func() error {
		if l.run.progress.started {
			return &badInput{at, errors.New("given objects must come before the first step")}
		}
		l.run.scenario.Given = append(l.run.scenario.Given, manifests...)
		return nil
	})
}

// Do plays one more step.
func (l *Live) Do(step scenario.Step) error {
	return l.try(func() error {
		story := l.run.scenario
		story.Steps = append(story.Steps, step)
		return l.run.do(len(story.Steps) - 1)
	})
}

// Get reads an object, which is nil when there is none.
func (l *Live) Get(ref scenario.Ref) (object *kube.Object, err error) {
	err = l.try(func() error {
		if err := l.run.begin(); err != nil {
			return err
		}
		t, err := l.run.resolve(ref)
		if err == nil {
			object, err = l.run.get(t)
		}
		return err
	})
	return object, err
}

// Namespace returns the run's namespace.
func (l *Live) Namespace() string { return l.run.world.Namespace() }

// Catalog returns the kinds that the server has.
func (l *Live) Catalog() *kube.Catalog { return l.run.directory.Catalog() }

// Captured returns the value of an earlier capture.
func (l *Live) Captured(name string) any { return l.run.captured[name] }

// Mail returns the mail that has been accepted so far.
func (l *Live) Mail() []mock.Mail { return l.run.mail() }
