package run

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/engine/supervisor"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// prober forces reconciles, for the idempotent check.
type prober struct {
	*Run
	// probedFullest says that the fullest checkpoint has been probed.
	probedFullest bool
	watcher       restWatcher
	// leftToNext is the last checkpoint if it was not probed. rootsInteract says that a new root has changed older objects.
	leftToNext    *record.Moment
	rootsInteract bool
}

const (
	// A list built from a map of three comes out in its usual order three times in four, so it takes
	// many reconciles to show. Only restarts get past a predicate, and they cost the most.
	severalResends  = 4
	fullestResends  = 24
	fullestRestarts = 2
	// largeRun is the number of objects from which one resend is as telling as many.
	largeRun = 100
	// muchLater moves every unit of a clock up to minutes.
	muchLater = 61 * time.Second
)

// probe forces reconciles at a checkpoint. rest holds the steps that follow it. The fullest checkpoint
// is probed hardest, and on the real clock it alone is given time and a restart.
func (r *prober) probe(rest []scenario.Step) error {
	if r.leavesToNext(rest) {
		return nil
	}
	objects := r.Recorder.Objects()
	if !slices.ContainsFunc(r.Supervisor.Controllers, func(c *supervisor.Controller) bool { return c.Running() && hasWork(c, objects) }) {
		if r.watcher.watched || slices.ContainsFunc(rest, scenario.Step.Acts) {
			return nil
		}
		return r.watcher.watchWakeups(r.Run)
	}
	r.Faults.Suspend(true)
	defer r.Faults.Suspend(false)
	if err := r.watcher.awaitRetries(r.Run); err != nil {
		return err
	}
	if r.Patient {
		if err := errors.Join(r.Scheduler.Elapse(r.Timing.OwnTimers), r.Scheduler.Settle()); err != nil {
			return err
		}
	}
	fullest := !r.probedFullest && isFullest(rest)
	r.probedFullest = r.probedFullest || fullest
	resends, restarts := r.probeCounts(fullest, len(objects))

	err := r.probeBy("a further reconcile", resends, r.resend)
	if err == nil && restarts > 0 {
		err = r.restUntil(time.Now().Add(r.untilLater(fullest)))
	}
	if err == nil && restarts > 0 {
		err = r.probeBy("a later reconcile", 1, r.resend)
	}
	if err == nil {
		err = r.probeBy("a restart", restarts, r.restartRunning)
	}
	if err == nil && r.isDone(rest) {
		return errProbed
	}
	return err
}

// leavesToNext reports whether the next checkpoint can stand for this one, since it will have the same objects and
// some more. Otherwise a large run would reconcile every root again for each one that it adds.
func (r *prober) leavesToNext(rest []scenario.Step) bool {
	r.rootsInteract = r.rootsInteract || r.leftToNext != nil && !r.leftToNext.Untouched()
	r.leftToNext = nil
	next := slices.IndexFunc(rest, func(step scenario.Step) bool { return !step.Expects() })
	if r.NoShortcuts || r.rootsInteract || next < 0 || r.Recorder.Activity().Objects < largeRun || !r.onlyAddsRoots(rest[next]) {
		return false
	}
	r.leftToNext = r.Recorder.Now()
	return true
}

// onlyAddsRoots reports whether a step creates reconciled objects of kinds that the run has already, and does no more.
func (r *prober) onlyAddsRoots(step scenario.Step) bool {
	applied := step.Verb.Traits().Applies
	return len(applied) > 0 && !step.NoSettle && !slices.ContainsFunc(applied, func(manifest scenario.Manifest) bool {
		key := kube.KeyOf(manifest.Object)
		resource, served := r.Objects.Catalog().ForKind(key.GroupKind())
		key = resource.Key(cmp.Or(key.Namespace, r.World.Namespace()), key.Name)
		return !served || strings.Contains(key.Namespace+key.Name, "$") || r.Recorder.Object(key) != nil || !r.Supervisor.Reconciles(key) ||
			!slices.ContainsFunc(r.Objects.created, func(other kube.Key) bool { return other.GroupKind() == key.GroupKind() })
	})
}

func (r *prober) restUntil(later time.Time) error {
	if !r.clock.Virtual() {
		// This time is spent anyway, and shows whether more is worth spending.
		if err := r.Scheduler.Elapse(time.Until(later)); err != nil {
			return err
		}
	}
	if err := r.watcher.watchWakeups(r.Run); err != nil {
		return err
	}
	return errors.Join(r.Scheduler.Elapse(time.Until(later)), r.Scheduler.Settle())
}

func (r *prober) probeCounts(fullest bool, objects int) (resends, restarts int) {
	switch {
	case objects >= largeRun:
		return 0, 1
	case !r.clock.Virtual() && fullest:
		return severalResends, 1
	case !r.clock.Virtual():
		return 1, 0
	case fullest:
		return fullestResends, fullestRestarts
	}
	return severalResends, 1
}

// hasWork reports whether there is anything for a controller to reconcile.
func hasWork(c *supervisor.Controller, objects map[kube.Key]*kube.Object) bool {
	for key := range objects {
		if slices.Contains(c.Reconciles, key.GroupKind()) {
			return true
		}
	}
	return len(c.Reconciles) == 0
}

// isFullest picks the last checkpoint before things are taken away.
func isFullest(rest []scenario.Step) bool {
	for _, step := range rest {
		if step.Acts() {
			return step.Verb.Traits().Deletes || step.Verb.Traits().Stops || step.NoSettle
		}
	}
	return true
}

// isDone reports whether no later checkpoint can add anything: a finding stands, or what is
// left of the scenario only deletes and, on the real clock, is not worth its seconds.
func (r *prober) isDone(rest []scenario.Step) bool {
	if !slices.ContainsFunc(rest, scenario.Step.Acts) {
		return true
	}
	if !r.clock.Virtual() && r.probedFullest && !slices.ContainsFunc(rest, func(s scenario.Step) bool { return s.Acts() && !s.Verb.Traits().Deletes }) {
		return true
	}
	return r.Patient && !r.allWaived(record.Query(r.Recorder, check.Idempotent)...)
}

// untilLater is how long it takes for a timestamp to come out differently.
func (r *prober) untilLater(fullest bool) time.Duration {
	last := r.Recorder.Activity().LastChange
	switch {
	case r.clock.Virtual() && fullest:
		return muchLater
	case r.clock.Virtual():
		return time.Second
	case r.Controllers.InProcess:
		return time.Until(last.Truncate(time.Second).Add(time.Second))
	}
	return time.Until(last.Add(time.Second))
}

// probeBy forces reconciles some number of times, between marks.
func (r *prober) probeBy(name string, times int, force func(round int) error) error {
	if times == 0 {
		return nil
	}
	r.mark(history.ProbeBegan, name)
	for round := range times {
		if err := force(round); err != nil {
			return err
		}
	}
	if err := r.Scheduler.Settle(); err != nil {
		return err
	}
	r.mark(history.ProbeEnded, name)
	return nil
}

// resend leaves the controller just enough time that its queue does not merge this resend with the
// next. The first round sends everything, to get past predicates on the reconciled kinds. Decoding
// is most of a resend's cost, so only every fourth round after it does.
func (r *prober) resend(round int) error {
	var kinds []schema.GroupKind
	if round%severalResends != 0 {
		for _, c := range r.Supervisor.Controllers {
			kinds = append(kinds, c.Reconciles...)
		}
	}
	r.Recorder.EndBurst()
	r.tap.Resend(kinds...)
	return r.Scheduler.Elapse(clock.Tick)
}

func (r *prober) restartRunning(int) error {
	if err := r.Supervisor.Restart(history.Stopped, supervisor.Running(r.Supervisor.Controllers)...); err != nil {
		return err
	}
	return r.Scheduler.Settle()
}
