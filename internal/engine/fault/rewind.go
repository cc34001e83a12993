package fault

import (
	"errors"

	"github.com/rehearse/rehearse/internal/engine/supervisor"
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

var rewind = Kind{Name: scenario.FaultRewind, Takes: []string{"nth"}, Acts: true, OnArm: restartOnOldList}

// ErrNoSuchPast is a mistake in the scenario.
var ErrNoSuchPast = errors.New("rewind goes back further than the scenario has acting steps before it")

// restartOnOldList restarts the controller on the objects from before an earlier acting step.
func restartOnOldList(a *Armed) error {
	i, back := a.injector, max(a.When.Nth, 1)
	if back > len(a.Before) {
		return ErrNoSuchPast
	}
	if err := i.Scheduler.Settle(); err != nil {
		return err
	}
	named, err := i.Supervisor.Named(a.When.Controller)
	if err != nil {
		return err
	}
	running := supervisor.Running(named)
	if err := i.Supervisor.Stop(history.Crashed, running...); err != nil {
		return err
	}
	a.rewind = &history.Rewind{Kind: a.Kind, Step: a.Acted[len(a.Acted)-back]}
	a.filterWatches(tap.FilterOptions{Past: a.Before[len(a.Before)-back].Objects(), OnFreshList: func() { a.sawFreshList.Store(true) }})
	if err := i.Supervisor.Start(running...); err != nil {
		return err
	}
	if err := i.Scheduler.Settle(); err != nil {
		return err
	}
	return a.heal()
}
