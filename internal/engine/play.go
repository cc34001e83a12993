package engine

import (
	"cmp"
	"context"
	"os"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// stuckLock is the error of a rerun that a stalled run may have blocked.
type stuckLock struct{ goroutine string }

func (s *stuckLock) Error() string {
	return "the virtual clock stalled on " + s.goroutine + ", and the stalled run still holds a lock that the controller needs; " +
		"a package-level lock that is held across API calls needs the real clock from the start"
}

// configure describes a run of a scenario.
func (j *judgement) configure(s *scenario.Scenario, purpose run.Purpose) run.Config {
	return run.Config{
		Backend: j.engine.config.Backend, Controllers: &j.controllers.Controllers, Quiet: j.engine.config.Quiet,
		Scenario: s, OnPrevious: j.controllers.onPrevious(s), Seed: j.job.Seed, Purpose: purpose, NoShortcuts: j.job.NoShortcuts,
	}
}

// sideBySide reports whether runs gain by going at once: those on the real clock mostly wait, and
// processes share nothing.
func (j *judgement) sideBySide() bool {
	return (!j.controllers.InProcess || !j.controllers.bestClock(j.job.Clock).Virtual()) && j.engine.config.Backend.Traits().Isolated
}

// play does a run on the most controlled clock that does not stall.
func (j *judgement) play(config run.Config) (played run.Result) {
	nameInTracebacks()
	pprof.Do(j.ctx, pprof.Labels("scenario", config.Scenario.Name), func(context.Context) {
		for stalled := true; stalled; {
			played, stalled = j.playOn(j.controllers.bestClock(j.job.Clock), config)
		}
	})
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.result.Runs++
	j.result.Tainted = j.result.Tainted || played.Leaked
	if stall := j.controllers.stall(); played.Leaked && j.stalledOn != "" && strings.Contains(stall, "[sync.") {
		played.Err = &stuckLock{stall}
	}
	return played
}

func (j *judgement) playOn(on clock.Clock, config run.Config) (played run.Result, stalled bool) {
	if err := j.engine.whySkipped(config.Scenario, on); err != nil {
		return run.Result{Config: config, Clock: on.Name(), Err: err}, false
	}
	played, outcome := run.Play(j.ctx, on, config)
	if outcome.Unfit != "" {
		// No virtual clock suits the process, ordered or not.
		j.controllers.noteStall(history.Unscheduled, outcome.Unfit)
		return played, true
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	j.result.Tainted = j.result.Tainted || outcome != bubble.Outcome{}
	if outcome.Stalled != "" {
		j.stalledOn = cmp.Or(j.stalledOn, on.Name())
		j.controllers.noteStall(on.Name(), outcome.Stalled)
		return played, true
	}
	if outcome.Leaked != "" && played.History != nil {
		// The goroutines that a bubble names say more than the supervisor's own mark.
		entries := slices.DeleteFunc(played.History.Entries, func(e history.Entry) bool { return e.Mark != nil && e.Mark.Kind == history.Leaked })
		leak := history.Entry{At: entries[len(entries)-1].At, Step: history.AfterSteps, Mark: &history.Mark{Kind: history.Leaked, Text: outcome.Leaked}}
		if operators := j.controllers.Operators; len(operators) == 1 {
			leak.Controller = operators[0].Name
		}
		played.History.Entries = append(entries, leak)
	}
	return played, false
}

// nameInTracebacks makes the runtime print goroutine labels, so that a panic that kills the process
// names its scenario.
var nameInTracebacks = sync.OnceFunc(func() {
	if settings := os.Getenv("GODEBUG"); !strings.Contains(settings, "tracebacklabels=") {
		_ = os.Setenv("GODEBUG", strings.TrimPrefix(settings+",tracebacklabels=1", ","))
	}
})
