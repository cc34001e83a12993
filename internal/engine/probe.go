package engine

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

// errProbed ends a probing run that has nothing more to learn.
var errProbed = errors.New("the probes are done")

const (
	// A list built from a map of three comes out in its usual order three times in four, so it takes
	// many reconciles to show. Only restarts get past a predicate, and they cost the most.
	severalWakes    = 4
	fullestWakes    = 24
	fullestRestarts = 2
	// largeRun is the number of objects from which one wake is as telling as many.
	largeRun = 100
	// muchLater moves every unit of a clock up to minutes.
	muchLater = 61 * time.Second
)

// probe forces reconciles at a checkpoint. next is the step that follows it. The fullest checkpoint
// is probed hardest, and on the real clock it alone is given time and a restart.
func (r *run) probe(next int) error {
	objects := r.recorder.Objects()
	if !slices.ContainsFunc(r.members, func(m *member) bool { return m.life != nil && m.hasWork(objects) }) {
		return nil
	}
	r.tap.Suspend(true)
	defer r.tap.Suspend(false)
	if r.patient {
		if err := errors.Join(r.elapse(r.timing.ownTimers), r.settle()); err != nil {
			return err
		}
	}
	fullest := !r.progress.probedFully && r.isFullest(next)
	r.progress.probedFully = r.progress.probedFully || fullest
	wakes, restarts := r.probeCounts(fullest, len(objects))

	err := r.probeBy("a further reconcile", wakes, r.wakeOnce)
	if err == nil && restarts > 0 {
		err = errors.Join(r.elapse(r.untilLater(fullest)), r.settle())
	}
	if err == nil && restarts > 0 {
		err = r.probeBy("a later reconcile", 1, r.wakeOnce)
	}
	if err == nil {
		err = r.probeBy("a restart", restarts, r.restartRunning)
	}
	if err == nil && r.probingIsDone(next) {
		return errProbed
	}
	return err
}

func (r *run) probeCounts(fullest bool, objects int) (wakes, restarts int) {
	switch {
	case objects >= largeRun:
		return 0, 1
	case r.bubble == nil && fullest:
		return severalWakes, 1
	case r.bubble == nil:
		return 1, 0
	case fullest:
		return fullestWakes, fullestRestarts
	}
	return severalWakes, 1
}

// hasWork reports whether there is anything for a controller to reconcile.
func (m *member) hasWork(objects map[kube.Key]*kube.Object) bool {
	for key := range objects {
		if slices.Contains(m.Reconciles, key.GroupKind()) {
			return true
		}
	}
	return len(m.Reconciles) == 0
}

// isFullest picks the last checkpoint before things are taken away.
func (r *run) isFullest(next int) bool {
	for _, step := range r.scenario.Steps[next:] {
		if step.Acts() {
			return step.Delete != nil || step.Stop != nil || step.NoSettle
		}
	}
	return true
}

// probingIsDone reports whether no later checkpoint can add anything: a finding stands, or what is
// left of the scenario only deletes and, on the real clock, is not worth its seconds.
func (r *run) probingIsDone(next int) bool {
	rest := r.scenario.Steps[next:]
	if !slices.ContainsFunc(rest, scenario.Step.Acts) {
		return true
	}
	if r.bubble == nil && r.progress.probedFully && !slices.ContainsFunc(rest, func(s scenario.Step) bool { return s.Acts() && s.Delete == nil }) {
		return true
	}
	return r.patient && ask(r, func(h *history.History) bool {
		kept, _ := r.trial.waive(played{pass: r.pass, history: h}, check.Idempotent(h))
		return slices.ContainsFunc(kept, isError)
	})
}

// untilLater is how long it takes for a timestamp to come out differently.
func (r *run) untilLater(fullest bool) time.Duration {
	last := r.recorder.Activity().LastChange
	switch {
	case r.bubble != nil && fullest:
		return muchLater
	case r.bubble != nil:
		return time.Second
	case r.cast.inProcess:
		return time.Until(last.Truncate(time.Second).Add(time.Second))
	}
	return time.Until(last.Add(time.Second))
}

// probeBy forces reconciles some number of times, between marks.
func (r *run) probeBy(name string, times int, force func(round int) error) error {
	if times == 0 {
		return nil
	}
	r.mark(history.ProbeBegan, name)
	for round := range times {
		if err := force(round); err != nil {
			return err
		}
	}
	if err := r.settle(); err != nil {
		return err
	}
	r.mark(history.ProbeEnded, name)
	return nil
}

// wakeOnce leaves the controller just enough time that its queue does not merge this wake with the
// next. The first round sends everything, to get past predicates on the reconciled kinds. Decoding
// is most of a wake's cost, so only every fourth round after it does.
func (r *run) wakeOnce(round int) error {
	var kinds []schema.GroupKind
	if round%severalWakes != 0 {
		for _, m := range r.members {
			kinds = append(kinds, m.Reconciles...)
		}
	}
	r.recorder.BeginStep(r.progress.step)
	r.tap.Resend(kinds...)
	return r.elapse(tick)
}

func (r *run) restartRunning(int) error {
	for _, m := range r.members {
		if m.life != nil {
			if err := r.restart(m); err != nil {
				return err
			}
		}
	}
	return r.settle()
}
