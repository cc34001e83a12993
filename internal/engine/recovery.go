package engine

import (
	"slices"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
)

// awaitRecovery gives the controller its time to make good a fault, a restore or a lost child.
func (r *run) awaitRecovery(step int) error {
	restored := step >= 0 && r.scenario.Steps[step].Restore != nil
	repairs := r.purpose == judging && slices.Contains(r.scenario.Checks, scenario.CheckRepairs)
	if r.baseline == nil && !repairs {
		return nil
	}
	_, err := r.await(r.timing.recoverWithin, func() (bool, error) {
		if r.effectDoubled() {
			return false, errOver
		}
		faulted := r.anyFaultFired()
		return !ask(r, func(h *history.History) bool {
			return (repairs && len(check.Repairs(h)) > 0) ||
				(r.baseline != nil && ((faulted && r.baseline.Differs(h, step)) || (restored && r.baseline.RestoreDiffers(h))))
		}), nil
	})
	return err
}

// awaitLateEffects gives an effect that a fault would double, such as a mail sent again after half
// an hour, the time to happen. That is affordable only on the virtual clock.
func (r *run) awaitLateEffects() error {
	compared := r.purpose == learning || r.baseline != nil
	hasEffects := compared && ask(r, func(h *history.History) bool {
		return slices.ContainsFunc(h.Entries, func(entry history.Entry) bool { return entry.Call != nil && entry.Call.IsEffect() })
	})
	if r.bubble == nil || !hasEffects {
		return nil
	}
	if _, err := r.await(r.timing.recoverWithin, func() (bool, error) { return r.effectDoubled(), nil }); err != nil {
		return err
	}
	return r.settle()
}

// effectDoubled reports whether the check effects is bound to fail, so that waiting is pointless.
func (r *run) effectDoubled() bool {
	return r.baseline != nil && slices.Contains(r.scenario.Checks, scenario.CheckEffects) && !r.mayWaive(scenario.CheckEffects) &&
		r.anyFaultFired() && ask(r, r.baseline.Exceeded)
}

// mayWaive reports whether the scenario or any of its controllers has a waiver of a check.
func (r *run) mayWaive(name scenario.Check) bool {
	waivers := r.scenario.Allow
	for _, m := range r.members {
		waivers = slices.Concat(waivers, m.Allow)
	}
	return slices.ContainsFunc(waivers, func(waiver scenario.Waiver) bool { return waiver.Check == name })
}
