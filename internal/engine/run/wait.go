package run

import (
	"fmt"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/check/nearmiss"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// patience is how long a step waits for what it needs.
func (r *Run) patience(step scenario.Step) time.Duration {
	within := r.Timing.Within
	if step.Within != nil {
		within = min(*step.Within, r.Timing.LongestWait)
	}
	if r.disturbed() {
		return max(within, r.Timing.RecoverWithin)
	}
	return within
}

// Await waits for a condition for as long as a step may, which is longer if a fault fires meanwhile.
func (r *Run) Await(step scenario.Step, condition func() (bool, error)) (bool, error) {
	// After a step that did not settle, faults on watches heal at rest, or they would last as long as the wait.
	if r.Scheduler.Racing && r.Faults.Filtering() {
		if met, err := r.Scheduler.Await(r.Timing.Quiet, condition); met || err != nil {
			return met, err
		}
		if err := r.Scheduler.Settle(); err != nil {
			return false, err
		}
		if err := r.Faults.Heal(); err != nil {
			return false, err
		}
	}
	first := r.patience(step)
	met, err := r.Scheduler.Await(first, condition)
	if longer := r.patience(step); !met && err == nil && longer > first {
		return r.Scheduler.Await(longer, condition)
	}
	return met, err
}

// Expect waits until look finds nothing wrong, and then for as long as the step says that this holds.
func (r *Run) Expect(step scenario.Step, look func() (*Failure, error)) (err error) {
	var wrong *Failure
	if _, err := r.Await(step, func() (bool, error) {
		wrong, err = look()
		return wrong == nil || wrong.Final, err
	}); err != nil {
		return err
	}
	switch patience := r.patience(step); {
	case r.Purpose == Probing && r.clock.Virtual():
		return r.Scheduler.Elapse(step.Holds)
	case r.Purpose == Probing, wrong == nil && step.Holds == 0:
		return nil
	case wrong == nil:
		return r.hold(step.Holds, look)
	case wrong.Final:
	case step.Within != nil && *step.Within > patience:
		return fmt.Errorf("%v: %s after %v, the longest wait on the real clock; its `within` of %v needs the virtual clock",
			step.At, wrong.Message, patience, *step.Within)
	default:
		wrong.Message += fmt.Sprintf(" (waited %v)", patience)
		wrong.unrecovered = r.disturbed() && !r.clock.Virtual()
	}
	return wrong
}

func (r *Run) hold(length time.Duration, look func() (*Failure, error)) error {
	began := time.Now()
	for deadline := began.Add(length); ; {
		seen := r.Recorder.Activity().Version
		wrong, err := look()
		if err != nil {
			return err
		}
		if wrong != nil {
			wrong.Message += fmt.Sprintf(" (it held for %v of %v)", time.Since(began).Round(time.Millisecond), length)
			return wrong
		}
		if err := r.Scheduler.AwaitChange(seen, deadline); err != nil {
			return err
		}
		if !time.Now().Before(deadline) && r.Recorder.Activity().Version == seen {
			return nil
		}
	}
}

// ExpectAbsence remembers that the present step expects something not to be there, to look for near misses
// once the run is over.
func (r *Run) ExpectAbsence(candidate func(*history.Entry) (string, []nearmiss.Term)) {
	r.Absences = append(r.Absences, nearmiss.Absence{Step: r.Step, Candidate: candidate})
}

// awaitHistory waits for a condition that reads the whole history and ignores leaders' locks. It is not asked
// again for each of the thousands of renewals in a long wait.
func (r *Run) awaitHistory(limit time.Duration, condition func() (bool, error)) (bool, error) {
	var unmetAt *uint64
	return r.Scheduler.Await(limit, func() (met bool, err error) {
		activity := r.Recorder.Activity()
		if version := activity.Version - activity.Renewals; unmetAt == nil || *unmetAt != version {
			if met, err = condition(); !met {
				unmetAt = &version
			}
		}
		return met, err
	})
}

// awaitCatchingUp gives a controller that polls its time to act on an edit, or to see that pods have failed.
func (r *Run) awaitCatchingUp() error {
	truthful := slices.Contains(r.Scenario.Checks, scenario.CheckTruthful)
	if r.Purpose != Main || r.Convergence == nil && !truthful {
		return nil
	}
	_, err := r.awaitHistory(r.Timing.RecoverWithin, func() (bool, error) {
		return !record.Query(r.Recorder, func(h *history.History) bool {
			return r.Convergence != nil && r.Convergence.Differs(h, r.Step) || truthful && r.Controllers.ReadyConditions().MayCorrect(h)
		}), nil
	})
	return err
}

// awaitRecovery gives the controller its time to make good a fault, a restore or a lost child.
func (r *Run) awaitRecovery() error {
	restored := r.Step >= 0 && r.Scenario.Steps[r.Step].Verb.Traits().Restores
	repairs := r.Purpose == Main && slices.Contains(r.Scenario.Checks, scenario.CheckRepairs)
	if r.Baseline == nil && !repairs || r.onPrevious() {
		return nil
	}
	recovered, err := r.awaitHistory(r.Timing.RecoverWithin, func() (bool, error) {
		if r.effectDoubled() {
			return false, errEffectDoubled
		}
		return !record.Query(r.Recorder, func(h *history.History) bool {
			return (repairs && len(check.Repairs(h)) > 0) ||
				(r.Baseline != nil && (((r.disturbed() || r.FaultFree) && r.Baseline.Differs(h, r.Step)) || (restored && r.Baseline.RestoreDiffers(h))))
		}), nil
	})
	if !recovered && err == nil && !r.clock.Virtual() {
		r.timedOut, r.waited = append(r.timedOut, r.Step), r.Timing.RecoverWithin
	}
	return err
}

const moreTime = "That is all the time it had on the real clock. If the controller retries later, give it more with the scenario's " +
	"`recoverWithin`, up to 5m, or with `go:` in the project file, which on the fake puts it on the virtual clock."

// ExplainTimeouts makes the findings that a longer wait might have prevented say so.
func (r Result) ExplainTimeouts(findings []verdict.Finding) {
	for i := range findings {
		finding := &findings[i]
		if len(r.timedOut) > 0 && check.IsShortfall(*finding) || slices.Contains(r.timedOut, finding.Step) && check.IsUnconverged(r.History, *finding) {
			finding.Message += fmt.Sprintf(" (waited %v)", r.waited)
			finding.Detail = moreTime
		}
	}
}

// awaitLateEffects gives an effect that a fault would double, such as a mail sent again after half an
// hour, the time to happen. That is affordable only on the virtual clock.
func (r *Run) awaitLateEffects() error {
	compared := r.Purpose == Baseline || r.Baseline != nil
	if !compared || !r.clock.Virtual() || !slices.ContainsFunc(r.AcceptedCalls(), (*history.Call).IsEffect) {
		return nil
	}
	if _, err := r.awaitHistory(r.Timing.RecoverWithin, func() (bool, error) { return r.effectDoubled(), nil }); err != nil {
		return err
	}
	return r.Scheduler.Settle()
}

// effectDoubled reports whether the check effects is bound to fail, so that waiting is pointless.
func (r *Run) effectDoubled() bool {
	return r.Baseline != nil && slices.Contains(r.Scenario.Checks, scenario.CheckEffects) && !r.mayWaive(scenario.CheckEffects) &&
		r.Faults.AnyFired() && record.Query(r.Recorder, func(h *history.History) bool { return r.Baseline.Exceeded(h) && check.Overlap(h) == len(h.Entries) })
}
