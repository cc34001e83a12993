package engine

import (
	"context"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/bubble"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/rbac"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// purpose says why a scenario is played.
type purpose int

const (
	// judging plays it as written, and then cleans up.
	judging purpose = iota
	// probing forces reconciles at each checkpoint. They would hide a missing watch, so this run
	// judges nothing else.
	probing
	// learning plays it without its faults, for a baseline.
	learning
	// controlling plays it without its faults, to see which of its expectations fail anyway.
	controlling
)

// pass describes one run.
type pass struct {
	scenario *scenario.Scenario
	script   func(*Live)
	seed     int64
	purpose  purpose
	baseline *check.Baseline
	// patient lets the controller's own timers fire before each probe.
	patient bool
	// lateBy starts the run later on the virtual clock, so that times show up as noise.
	lateBy time.Duration
}

// played is what became of a pass.
type played struct {
	pass
	clock   history.Clock
	history *history.History
	roles   map[string]*rbac.Role
	// findings are the failed steps, which the history alone does not show.
	findings []verdict.Finding
	notes    []string
	absences []check.Absence
	// stopped says where the run ended, if that was before its end. begun counts the steps that it reached.
	stopped string
	begun   int
	// finished says that every step ran, and over that the controller died or never rested.
	finished, over bool
	unfired        bool
	panicked       bool
	// undead says that a controller did not return when it was stopped.
	undead bool
	err    error
}

// stuckLock is the error of a rerun that a stalled run may have blocked.
type stuckLock struct{ goroutine string }

func (s *stuckLock) Error() string {
	return "the virtual clock stalled on " + s.goroutine + ", and the stalled run still holds a lock that the controller needs; " +
		"a package-level lock that is held across API calls needs the real clock from the start"
}

// play runs a pass on the most controlled clock that does not stall.
func (t *trial) play(p pass) (run played) {
	nameInTracebacks()
	pprof.Do(t.ctx, pprof.Labels("scenario", p.scenario.Name), func(context.Context) {
		for stalled := true; stalled; {
			clock, _ := t.cast.bestClock(t.job.Clock)
			run, stalled = t.playOn(clock, p)
		}
	})
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.result.Runs++
	t.result.Tainted = t.result.Tainted || run.undead
	if _, stall := t.cast.bestClock(""); run.undead && t.stalledOn != "" && strings.Contains(stall, "[sync.") {
		run.err = &stuckLock{stall}
	}
	return run
}

func (t *trial) playOn(clock history.Clock, p pass) (run played, stalled bool) {
	if clock == history.Real {
		if err := t.engine.whySkipped(p.scenario, clock); err != nil {
			return played{pass: p, clock: clock, err: err}, false
		}
		return newRun(t, p, clock, nil).play(), false
	}
	ended := make(chan played, 1)
	outcome := bubble.Run(func(inside *bubble.Bubble) {
		time.Sleep(p.lateBy)
		result := newRun(t, p, clock, inside).play()
		// Retries that a dead controller left asleep end by themselves, given time.
		time.Sleep(3 * time.Minute)
		ended <- result
	})
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.result.Tainted = t.result.Tainted || outcome != bubble.Outcome{}
	if outcome.Stalled != "" {
		if t.stalledOn == "" {
			t.stalledOn = clock
		}
		t.cast.stalled(clock, outcome.Stalled)
		return played{}, true
	}
	run = <-ended
	if outcome.Leaked != "" && run.history != nil {
		last := run.history.Entries[len(run.history.Entries)-1]
		leak := history.Entry{At: last.At, Step: history.AfterSteps, Mark: &history.Mark{Kind: history.Leaked, Text: outcome.Leaked}}
		if len(t.cast.operators) == 1 {
			leak.Controller = t.cast.operators[0].Name
		}
		run.history.Entries = append(slices.Clip(run.history.Entries), leak)
	}
	return run, false
}

// nameInTracebacks makes the runtime print goroutine labels, so that a panic that kills the process
// names its scenario.
var nameInTracebacks = sync.OnceFunc(func() {
	if settings := os.Getenv("GODEBUG"); !strings.Contains(settings, "tracebacklabels=") {
		_ = os.Setenv("GODEBUG", strings.TrimPrefix(settings+",tracebacklabels=1", ","))
	}
})
