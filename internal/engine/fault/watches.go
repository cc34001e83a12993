package fault

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/tap"
)

// watches is the state of a fault on watches.
type watches struct {
	// filter is set from when the fault takes effect until it has healed.
	filter *tap.WatchFilter
	// acted says that OnAct has run.
	acted bool
	// settled counts the acting steps that have settled under the fault.
	settled int
	// pauses counts the times that a loop was held up until its informer listed again.
	pauses int
}

// longestRelist is twice the time for which an informer backs off before it lists again.
const longestRelist = time.Minute

// filterWatches starts the fault's effect.
func (a *Armed) filterWatches(options tap.FilterOptions) {
	options.Controller, options.Kind = a.When.Controller, a.Kind
	options.OnEffect = func(controller string) {
		if !a.fired.Load() {
			a.fire(controller, "watch", "the watch of "+strings.ToLower(a.Kind.Kind))
		}
	}
	a.filter = a.injector.Tap.FilterWatches(options)
}

// BeforeAct is called before each acting step.
func (i *Injector) BeforeAct() (err error) {
	for _, a := range i.armed {
		if !a.acted {
			a.acted, err = true, errors.Join(err, a.call(a.sort.OnAct))
		}
	}
	return err
}

// Filtering reports whether a fault on watches has yet to heal.
func (i *Injector) Filtering() bool {
	return slices.ContainsFunc(i.armed, func(a *Armed) bool { return a.filter != nil })
}

// Lasting reports whether a fault on watches has outlasted an acting step, and has yet to heal.
func (i *Injector) Lasting() bool {
	return slices.ContainsFunc(i.armed, func(a *Armed) bool { return a.filter != nil && a.settled > 0 })
}

// AfterAct ends the faults on watches that have had their number of acting steps.
func (i *Injector) AfterAct() error {
	return i.healWhere(func(a *Armed) bool {
		a.settled++
		return a.settled >= a.Times
	})
}

// Heal ends, at rest, every fault on watches.
func (i *Injector) Heal() error { return i.healWhere(func(*Armed) bool { return true }) }

func (i *Injector) healWhere(due func(*Armed) bool) error {
	for _, a := range i.armed {
		if a.filter == nil || !due(a) {
			continue
		}
		if err := a.call(a.sort.OnRest); err != nil {
			return err
		}
		if err := a.heal(); err != nil {
			return err
		}
	}
	return nil
}

func (a *Armed) heal() error {
	filter, scheduler := a.filter, a.injector.Scheduler
	a.filter = nil
	filter.Remove()
	a.injector.Recorder.NoteInput()
	for waited := time.Duration(0); waited < longestRelist && !filter.Relisted(); waited += 10 * clock.Tick {
		if err := scheduler.Elapse(10 * clock.Tick); err != nil {
			return err
		}
	}
	return scheduler.Settle()
}

// HealEarly ends the faults on watches at once, and reports whether there were any. A correct controller
// that still sees a deleted owner makes its child as often as the garbage collector removes it, and only the
// end of the fault can stop that.
func (i *Injector) HealEarly() (some bool) {
	for _, a := range i.armed {
		switch {
		case a.filter == nil:
		case a.filter.Remove():
			some = true
		case a.pauses < int(longestRelist.Seconds()) && !a.filter.Relisted():
			// The loop takes no time, and the informer sleeps before it lists.
			some = true
			a.pauses++
			time.Sleep(time.Second)
		}
	}
	if some {
		i.Recorder.EndBurst()
	}
	return some
}
