package engine

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/history"
)

// pace is the scheduler's memory.
type pace struct {
	// rested says that the run has been at rest, and restedAt how many stirs there had been then.
	rested   bool
	restedAt uint64
	// repeats counts the repeated requests released in a row.
	repeats int
	// spins says that a controller computes for ever, so that being busy says nothing.
	spins bool
	// abandoned is work of real controllers that was waited for in vain.
	abandoned string
}

const (
	// tick is the step in which quiet is counted on the real clock. A starved process gets fewer
	// ticks, and so waits longer.
	tick = 10 * time.Millisecond
	// longestBusy and longestFlight are how long computing and an unanswered request put off rest.
	longestBusy   = 8 * time.Second
	longestFlight = 30 * time.Second
	// longestIdling, and a second for each object, is how long a run may be active with no change.
	longestIdling = 45 * time.Second
	// freeRepeats is how many repeated requests in a row cost no virtual time.
	freeRepeats = 50
)

// turn does one piece of work, and reports whether there was any. It never waits past deadline.
func (r *run) turn(deadline time.Time) (worked bool, err error) {
	if r.bubble != nil {
		r.bubble.Wait()
	}
	if r.trial.ctx.Err() != nil {
		return false, context.Cause(r.trial.ctx)
	}
	if restarted, err := r.supervise(); restarted || err != nil {
		return true, err
	}
	activity := r.recorder.Activity()
	if activity.Churning && r.cutWatchFaultsShort() {
		return true, nil
	}
	if activity.Restless {
		r.mark(history.Restless, "")
		return false, errOver
	}
	clusterHasWork := r.simulator != nil && r.simulator.Pending()

	// A controller that asks again and again with no pause would keep virtual time from moving.
	if backlog := r.tap.Backlog(); !backlog.OnlyRepeats || clusterHasWork {
		r.pace.repeats = 0
	} else if r.pace.repeats++; r.pace.repeats > freeRepeats+5*activity.Asked {
		time.Sleep(min(max(tick, time.Since(activity.Last)/20), time.Until(deadline)))
		r.bubble.Wait()
		r.tap.Release(false)
		r.bubble.Wait()
		r.recorder.Signal()
		return false, nil
	}

	if r.bubble != nil && r.tap.Release(clusterHasWork) {
		return true, nil
	}
	if !clusterHasWork {
		return false, nil
	}
	if err := r.world.Sync(r.ctx); err != nil {
		return false, err
	}
	return true, r.simulator.Step(r.ctx)
}

// drain works until there is nothing to do at this instant.
func (r *run) drain(deadline time.Time) error {
	for {
		if worked, err := r.turn(deadline); err != nil || !worked {
			return err
		}
	}
}

// pause waits for something to happen, until deadline at most.
func (r *run) pause(deadline time.Time) {
	// The watchdog takes a long time with no turn for a stall, and a month of tickers is a long time.
	timer := time.NewTimer(min(time.Until(deadline), time.Hour))
	defer timer.Stop()
	select {
	case <-r.recorder.Signalled():
	case <-timer.C:
	case <-r.ctx.Done():
	}
}

// elapse lets time pass, and runs whatever falls due up to its very last instant.
func (r *run) elapse(length time.Duration) error {
	for deadline := time.Now().Add(length); ; r.pause(deadline) {
		if err := r.drain(deadline); err != nil || !time.Now().Before(deadline) {
			return err
		}
	}
}

// settle runs the world until it is at rest.
func (r *run) settle() error {
	if err := r.drain(time.Now().Add(r.timing.quiet)); err != nil {
		return err
	}
	if r.pace.rested && r.pace.restedAt == r.recorder.Activity().Stirs && !r.tap.Delaying() {
		return nil
	}
	rest := r.restOnVirtualClock
	if r.bubble == nil {
		rest = r.restOnRealClock
	}
	if err := rest(); err != nil {
		return err
	}
	r.pace.rested, r.pace.restedAt = true, r.recorder.Activity().Stirs
	r.mark(history.Rest, "")
	return r.finishStarts()
}

func (r *run) quietNeeded() time.Duration {
	if slices.ContainsFunc(r.members, (*member).starting) || (r.bubble == nil && ask(r, watchedSinceRest)) {
		return r.timing.startQuiet
	}
	return r.timing.quiet
}

// watchedSinceRest reports whether a controller has opened a watch since the last rest. A reconcile
// that starts an informer then polls for its cache, as a start does.
func watchedSinceRest(h *history.History) bool {
	for _, entry := range slices.Backward(h.Entries) {
		if entry.Mark != nil && entry.Mark.Kind == history.Rest {
			break
		}
		if entry.Request != nil && entry.Request.Verb == "watch" {
			return true
		}
	}
	return false
}

// giveUpIdling ends a run that has been kept from rest for too long by requests and events alone.
func (r *run) giveUpIdling(since time.Time) error {
	activity := r.recorder.Activity()
	if activity.LastChange.After(since) {
		since = activity.LastChange
	}
	if activity.Last.Sub(since) <= longestIdling+time.Duration(activity.Objects)*time.Second {
		return nil
	}
	r.mark(history.Restless, "")
	return errOver
}

func (r *run) restOnVirtualClock() error {
	for since := time.Now(); ; {
		if err := r.drain(time.Now().Add(r.timing.quiet)); err != nil {
			return err
		}
		awaited, err := r.awaitingStart()
		if err != nil {
			return err
		}
		if awaited || r.tap.Delaying() {
			since = time.Now().Add(r.timing.quiet)
		} else if err := r.giveUpIdling(since); err != nil {
			return err
		}
		restsAt := r.recorder.Activity().Last.Add(r.quietNeeded())
		if !time.Now().Before(restsAt) {
			if !awaited && !r.tap.Delaying() {
				return nil
			}
			restsAt = time.Now().Add(r.timing.quiet)
		}
		r.pause(restsAt)
	}
}

func (r *run) restOnRealClock() error {
	var calm time.Duration
	var stirs uint64
	since := time.Now()
	for looked := time.Now(); ; r.pause(looked.Add(tick)) {
		if err := r.drain(looked); err != nil {
			return err
		}
		awaited, err := r.awaitingStart()
		if err != nil {
			return err
		}
		activity := r.recorder.Activity()
		still := time.Since(activity.Last)
		waiting := awaited || r.tap.Delaying() || r.clusterAtWork(still)
		if waiting {
			since = time.Now()
		} else if err := r.giveUpIdling(since); err != nil {
			return err
		}
		if activity.Stirs != stirs || waiting || (r.tap.InFlight() && still < longestFlight) {
			calm, stirs, looked = 0, activity.Stirs, time.Now()
			continue
		}
		if time.Since(looked) < tick {
			continue
		}
		if looked = time.Now(); !r.busy(still) {
			calm += tick
		}
		if calm < r.quietNeeded() {
			continue
		}
		if err := r.world.Sync(r.ctx); err != nil || r.recorder.Activity().Stirs == stirs {
			return err
		}
	}
}

func (r *run) busy(still time.Duration) bool {
	busy := false
	for _, m := range r.members {
		busy = (m.life != nil && m.life.instance.Busy()) || busy
	}
	if !r.pace.spins && busy && still > longestBusy && still > 4*r.quietNeeded() {
		r.pace.spins = true
		r.notes = append(r.notes, fmt.Sprintf("a controller computed for over %v without a request, so from then on only its requests put off rest", longestBusy))
	}
	return busy && !r.pace.spins
}

// clusterAtWork reports whether real controllers have work left that is still worth waiting for.
func (r *run) clusterAtWork(still time.Duration) bool {
	work := r.world.Pending()
	if work == "" || work == r.pace.abandoned {
		return false
	}
	if still > r.timing.within {
		r.pace.abandoned = work
		r.notes = append(r.notes, "the run went on without waiting any longer for "+work)
	}
	return true
}

// pollInterval is how often a condition is tried with no change seen, on the real clock: it may
// depend on objects that are not the run's.
const pollInterval = 500 * time.Millisecond

// await lets up to limit pass until the condition is true, and stays so once the run is at rest.
func (r *run) await(limit time.Duration, condition func() (bool, error)) (bool, error) {
	deadline := time.Now().Add(limit)
	for {
		seen := r.recorder.Activity()
		met, err := condition()
		if err != nil || (met && r.progress.racing) {
			return met, err
		}
		if met {
			if err := r.settle(); err != nil || r.recorder.Activity().Stirs == seen.Stirs {
				return true, err
			}
			continue
		}
		if !time.Now().Before(deadline) {
			return false, nil
		}
		if err := r.awaitNews(seen.Version, deadline); err != nil {
			return false, err
		}
	}
}

// awaitNews works and waits until something has changed since version, or until deadline.
func (r *run) awaitNews(version uint64, deadline time.Time) error {
	if poll := time.Now().Add(pollInterval); r.bubble == nil && poll.Before(deadline) {
		deadline = poll
	}
	for {
		worked, err := r.turn(deadline)
		if err != nil || r.recorder.Activity().Version != version {
			return err
		}
		if worked {
			continue
		}
		if !time.Now().Before(deadline) {
			return nil
		}
		r.pause(deadline)
	}
}
