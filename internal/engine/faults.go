package engine

import (
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/tap"
)

// armedFault is a fault step that has been played.
type armedFault struct {
	*tap.Fault
	step int
	// waiting marks a drop-watch whose acting step is yet to come, and spoiling a fault on watches
	// that has not been healed.
	waiting, spoiling bool
	// healed marks one that was cut short.
	healed bool
	// stalls counts the times that a loop was held up until its informer listed again.
	stalls int
}

func (r *run) anyFaultFired() bool {
	return slices.ContainsFunc(r.faults, func(fault *armedFault) bool { return fault.Fired() })
}

// allFaultsFired fails the scenario for each fault that did not.
func (r *run) allFaultsFired() bool {
	for _, fault := range r.faults {
		if !fault.Fired() {
			r.unfired, r.progress.step = true, fault.step
			failure := r.fail(nil, nil, "the fault never fired: %v", r.scenario.Steps[fault.step].Fault)
			failure.finding.Check = scenario.CheckExpect
			r.findings, r.stopped = append(r.findings, failure.finding), "the run stopped before the clean-up, since a fault never fired"
		}
	}
	return !r.unfired
}

func (r *run) arm(step scenario.Step) error {
	spec := *step.Fault
	if spec.Do == scenario.FaultRewind {
		r.progress.racing, r.progress.due, r.progress.dueStep = false, true, r.progress.step
	}
	kind, err := r.resolveTrigger(&spec.When)
	if err != nil {
		return err
	}
	fault := &armedFault{Fault: r.tap.Arm(spec, kind), step: r.progress.step}
	r.faults = append(r.faults, fault)
	switch spec.Do {
	case scenario.FaultStale:
		fault.spoiling = true
		fault.Spoil(nil)
	case scenario.FaultDropWatch:
		fault.waiting = true
	case scenario.FaultRewind:
		return r.rewind(fault, spec.When)
	}
	return nil
}

func (r *run) resolveTrigger(when *scenario.Trigger) (schema.GroupKind, error) {
	if when.Controller != "" {
		name := func(m *member) error { when.Controller = m.Name; return nil }
		if err := r.eachMember(scenario.Lifecycle{Controller: when.Controller}, name); err != nil {
			return schema.GroupKind{}, err
		}
	}
	if when.Mock != "" {
		return schema.GroupKind{}, r.checkRoute(when.Mock, when.Route)
	}
	if when.Kind == "" {
		return schema.GroupKind{}, nil
	}
	t, err := r.resolve(scenario.Ref{Kind: when.Kind})
	return t.resource.GroupKind(), err
}

func (r *run) beginDrops() {
	for _, fault := range r.faults {
		if fault.waiting {
			fault.waiting, fault.spoiling = false, true
			fault.Spoil(nil)
		}
	}
}

// healWatches ends, at rest, the faults on watches that the last acting step ran under.
func (r *run) healWatches() error {
	for _, fault := range r.faults {
		if !fault.spoiling {
			continue
		}
		if fault.Action() == scenario.FaultStale {
			if err := r.actOnStaleView(fault); err != nil {
				return err
			}
		}
		if err := r.heal(fault); err != nil {
			return err
		}
	}
	return nil
}

// awaitUnderWatchFaults serves a step that follows one that did not settle. If the run comes to rest
// before the condition is true, the faults on watches heal, or they would last as long as the wait.
func (r *run) awaitUnderWatchFaults(condition func() (bool, error)) (met bool, err error) {
	if !slices.ContainsFunc(r.faults, func(fault *armedFault) bool { return fault.spoiling }) || !r.progress.racing {
		return false, nil
	}
	if met, err = r.await(r.timing.quiet, condition); met || err != nil {
		return met, err
	}
	if err := r.settle(); err != nil {
		return false, err
	}
	return false, r.healWatches()
}

// actOnStaleView wakes the controller twice: before it has seen what the step did, and then before
// it has seen what it did about that itself.
func (r *run) actOnStaleView(fault *armedFault) error {
	if err := r.wake(); err != nil || !fault.LetThrough() {
		return err
	}
	r.recorder.Provoke()
	if err := r.settle(); err != nil {
		return err
	}
	return r.wake()
}

func (r *run) wake() error {
	r.tap.Resend()
	return r.settle()
}

// longestRelist is twice the seconds for which an informer backs off before it lists again.
const longestRelist = 60

// cutWatchFaultsShort heals the faults on watches at once, and reports whether there were any. A
// correct controller that sees a dead owner makes its child as often as the collector removes it,
// and only the end of the fault can stop that.
func (r *run) cutWatchFaultsShort() (some bool) {
	for _, fault := range r.faults {
		if fault.spoiling && !fault.healed {
			some, fault.healed = true, true
			fault.Heal()
		} else if fault.spoiling && fault.stalls < longestRelist && !fault.Relisted() {
			// The loop takes no time, and the informer sleeps before it lists.
			some = true
			fault.stalls++
			time.Sleep(time.Second)
		}
	}
	if some {
		r.recorder.BeginStep(r.progress.step)
	}
	return some
}

func (r *run) heal(fault *armedFault) error {
	if fault.spoiling = false; !fault.healed {
		fault.Heal()
	}
	r.recorder.Provoke()
	for step := 0; step < 10*longestRelist && !fault.Relisted(); step++ {
		if err := r.elapse(10 * tick); err != nil {
			return err
		}
	}
	return r.settle()
}

// rewind restarts the controller on the view from before an earlier acting step.
func (r *run) rewind(fault *armedFault, when scenario.Trigger) error {
	back := max(when.Nth, 1)
	if back > len(r.progress.before) {
		return r.mistake(errors.New("rewind goes back further than the scenario has acting steps before it"))
	}
	past := r.progress.before[len(r.progress.before)-back]
	if err := r.settle(); err != nil {
		return err
	}
	err := r.eachMember(scenario.Lifecycle{Controller: when.Controller}, func(m *member) error {
		if m.life == nil {
			return nil
		}
		if err := r.stop(m, history.Crashed); err != nil {
			return err
		}
		fault.spoiling = true
		fault.Spoil(past)
		return r.start(m)
	})
	if err == nil {
		err = r.settle()
	}
	if err != nil {
		return err
	}
	return r.heal(fault)
}
