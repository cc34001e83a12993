package fault

import (
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

var stale = Kind{
	Name: scenario.FaultStale,
	OnArm: func(a *Armed) error {
		a.filterWatches(tap.FilterOptions{})
		return nil
	},
	OnRest: reconcileOnStaleCache,
}

// reconcileOnStaleCache forces two reconciles: before the controller has seen what the step did, and then
// before it has seen what it did about that itself.
func reconcileOnStaleCache(a *Armed) error {
	i := a.injector
	i.Tap.Resend()
	if err := i.Scheduler.Settle(); err != nil || !a.filter.ReleaseHeld() {
		return err
	}
	i.Recorder.NoteInput()
	if err := i.Scheduler.Settle(); err != nil {
		return err
	}
	i.Tap.Resend()
	return i.Scheduler.Settle()
}
