package run

import (
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/history"
)

// restWatcher lets time pass at rest, for the settles check. It serves the probing run, so that no step of
// the main run sees that time.
type restWatcher struct {
	// watched says that some rest has been watched, and foundHot that there is no need to watch another.
	watched, foundHot bool
	// awaited holds the refused writes whose retries have had their time.
	awaited []string
}

// A hot loop must show in every one of these stretches, which together outlast a poll at start-up. The
// first virtual one is time that a probe lets pass anyway.
var (
	virtualStretches = append([]time.Duration{time.Second}, slices.Repeat([]time.Duration{5 * time.Second}, 12)...)
	realStretches    = []time.Duration{time.Second, 2 * time.Second, 2 * time.Second}
)

// watchWakeups goes on only while some controller keeps waking, and marks one that never stops.
func (w *restWatcher) watchWakeups(r *Run) error {
	w.watched = true
	if w.foundHot {
		return nil
	}
	stretches := virtualStretches
	if !r.clock.Virtual() {
		// Real time is spent only if a request has been repeated since anything new happened.
		idle := r.Recorder.Activity().Last
		if !record.Query(r.Recorder, func(h *history.History) bool { return check.AskedAfter(h, r.Recorder.At(idle)) }) {
			return nil
		}
		stretches = realStretches
	}
	objects := 0
	for key := range r.Recorder.Objects() {
		if r.Supervisor.Reconciles(key) {
			objects++
		}
	}
	var stretch history.Stretch
	for _, length := range stretches {
		began, before := time.Now(), r.Supervisor.RapidWakeups()
		if err := r.Scheduler.Elapse(length); err != nil {
			return err
		}
		stretch = history.Stretch{From: r.Recorder.At(began), Length: time.Since(began), Objects: objects}
		if r.clock.Virtual() {
			stretch.Unpaused, stretch.Wakeups = r.Scheduler.Unpaused(objects), r.Supervisor.RapidWakeups()
			for name := range stretch.Wakeups {
				stretch.Wakeups[name] -= before[name]
			}
		}
		if !record.Query(r.Recorder, func(h *history.History) bool { return check.IsHot(h, stretch) }) {
			return nil
		}
	}
	w.foundHot = true
	r.Recorder.Mark("", history.Mark{Kind: history.StillAwake, Stretch: &stretch})
	return nil
}

// awaitRetries gives a slow back-off the time to try a refused write again. That is affordable only on the
// virtual clock.
func (w *restWatcher) awaitRetries(r *Run) error {
	if !r.clock.Virtual() {
		return nil
	}
	unawaited := func() []string {
		return slices.DeleteFunc(record.Query(r.Recorder, check.DoubtfulRefusals), func(write string) bool { return slices.Contains(w.awaited, write) })
	}
	doubtful := unawaited()
	for pause, left := time.Second, r.Timing.OwnTimers; left > 0 && len(doubtful) > 0; pause, left = 2*pause, left-pause {
		if err := r.Scheduler.Elapse(min(pause, left)); err != nil {
			return err
		}
		if err := r.Scheduler.Settle(); err != nil {
			return err
		}
		r.mark(history.Rest, "")
		doubtful = unawaited()
	}
	w.awaited = append(w.awaited, doubtful...)
	return nil
}
