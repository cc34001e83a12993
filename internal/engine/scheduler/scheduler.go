// Package scheduler moves a run forward. It releases held requests and watch events, steps the simulated
// cluster and lets time pass, all on the caller's goroutine.
package scheduler

import (
	"context"
	"errors"
	"time"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/simulator"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/engine/supervisor"
	"github.com/rehearse/rehearse/internal/engine/tap"
	"github.com/rehearse/rehearse/internal/history"
)

// Scheduler serves one run.
type Scheduler struct {
	// Context is the run's. Caller may come from outside a bubble, so it is polled and never waited on.
	Context, Caller context.Context
	Clock           clock.Clock
	Timing          clock.Timing
	World           backend.World
	Tap             *tap.Tap
	Recorder        *record.Recorder
	Supervisor      *supervisor.Supervisor
	// Simulator is nil where real controllers run.
	Simulator *simulator.Simulator
	// OnChurn may remove a cause of many changes, and reports whether it did.
	OnChurn func() bool
	// Racing says that the last acting step did not settle, so that a true condition need not wait for rest.
	Racing bool
	// Notes tells of work that was not waited for.
	Notes []string

	// restedAt is the count of activity at the last rest.
	restedAt *uint64
	// repeats counts the repeated requests released in a row.
	repeats int
	// spinning says that a controller computes without end, so that being busy says nothing.
	spinning bool
	// schedules says that the simulated cluster acts on its schedules and deadlines.
	schedules bool
	// abandoned is work of real controllers that was waited for in vain.
	abandoned string
}

// ErrRestless ends a run that does not come to rest. The history has the mark for the checks to find.
var ErrRestless = errors.New("the run never came to rest")

// freeRepeats is how many repeated requests in a row cost no virtual time.
const freeRepeats = 50

// turn does one piece of work, and reports whether there was any. It never waits past deadline.
func (s *Scheduler) turn(deadline time.Time) (worked bool, err error) {
	s.Clock.Idle()
	if s.Caller.Err() != nil {
		return false, context.Cause(s.Caller)
	}
	if advanced, err := s.Supervisor.AdvanceFailovers(); advanced || err != nil {
		return true, err
	}
	if restarted, err := s.Supervisor.RestartCrashed(); restarted || err != nil {
		return true, err
	}
	activity := s.Recorder.Activity()
	if activity.Churning && (s.Supervisor.EndOverlap() || s.OnChurn()) {
		return true, nil
	}
	if activity.Endless {
		return false, s.giveUp()
	}
	clusterHasWork := s.clusterHasWork()

	// A controller that asks again and again with no pause would keep virtual time from moving.
	if !s.Tap.HoldsOnlyRepeats() || clusterHasWork {
		s.repeats = 0
	} else if s.repeats++; s.repeats > freeRepeats+5*activity.Requests {
		time.Sleep(min(max(clock.Tick, time.Since(activity.Last)/20), time.Until(s.untilClusterWakes(deadline))))
		s.Clock.Idle()
		s.Tap.Release(false)
		s.Clock.Idle()
		s.Recorder.Signal()
		return false, nil
	}

	if s.Tap.Release(clusterHasWork) {
		return true, nil
	}
	if !clusterHasWork {
		return false, nil
	}
	if err := s.World.Sync(s.Context); err != nil {
		return false, err
	}
	return true, s.Simulator.Step(s.Context)
}

// Unpaused reports whether requests are being repeated with no pause, and more of them in a row than one
// pass over so many objects would make.
func (s *Scheduler) Unpaused(objects int) bool {
	return s.repeats > freeRepeats+5*s.Recorder.Activity().Requests+5*objects
}

func (s *Scheduler) giveUp() error {
	s.Recorder.Mark("", history.Mark{Kind: history.Restless})
	return ErrRestless
}

// drain works until there is nothing to do at this instant.
func (s *Scheduler) drain(deadline time.Time) error {
	for {
		if worked, err := s.turn(deadline); err != nil || !worked {
			return err
		}
	}
}

// pause waits for something to happen, until deadline at most.
func (s *Scheduler) pause(deadline time.Time) {
	deadline = s.untilClusterWakes(deadline)
	s.Supervisor.AnnounceWait(deadline)
	// The watchdog takes a long time with no turn for a stall, and a month of tickers is a long time.
	timer := time.NewTimer(min(time.Until(deadline), time.Hour))
	defer timer.Stop()
	select {
	case <-s.Recorder.Signalled():
	case <-timer.C:
	case <-s.Context.Done():
	}
}

// Elapse lets time pass, and runs whatever falls due up to its very last instant.
func (s *Scheduler) Elapse(length time.Duration) error {
	for deadline := time.Now().Add(length); ; s.pause(deadline) {
		if err := s.drain(deadline); err != nil || !time.Now().Before(deadline) {
			return err
		}
	}
}

// Await lets up to limit pass until the condition is true, and stays so once the run is at rest.
func (s *Scheduler) Await(limit time.Duration, condition func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(limit)
	for {
		seen := s.Recorder.Activity()
		met, err := condition()
		if err != nil || (met && s.Racing) {
			return met, err
		}
		if met {
			if err := s.Settle(); err != nil || s.Recorder.Activity().Count == seen.Count {
				return true, err
			}
			continue
		}
		if !time.Now().Before(deadline) {
			return false, nil
		}
		if err := s.AwaitChange(seen.Version, deadline); err != nil {
			return false, err
		}
	}
}

// AwaitChange works and waits until something has changed since version, or until deadline.
func (s *Scheduler) AwaitChange(version uint64, deadline time.Time) error {
	deadline = time.Now().Add(min(time.Until(deadline), s.Timing.Poll))
	for {
		worked, err := s.turn(deadline)
		if err != nil || s.Recorder.Activity().Version != version {
			return err
		}
		if worked {
			continue
		}
		if !time.Now().Before(deadline) {
			return nil
		}
		s.pause(deadline)
	}
}
