// Package engine plays a scenario against controllers on a backend, and judges what happened.
package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/operator"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// Config is what an engine works with. The backend is started and the launchers are prepared.
type Config struct {
	Backend   backend.Backend
	Operators map[string]*operator.Operator
	// Quiet is how long nothing must happen before a controller on the real clock is at rest. Zero
	// means the default.
	Quiet time.Duration
}

// Engine judges scenarios. It is safe for concurrent use.
type Engine struct {
	config    Config
	baselines *baselines

	mutex sync.Mutex
	casts map[string]*cast
}

// New makes an engine.
func New(config Config) *Engine {
	ballast()
	return &Engine{config: config, baselines: newBaselines(), casts: map[string]*cast{}}
}

// longestJudgement bounds the real time spent on one scenario, so that no run hangs.
const longestJudgement = 15 * time.Minute

// Judge plays a scenario and applies the checks.
func (e *Engine) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	return e.judge(ctx, job, nil)
}

func (e *Engine) judge(ctx context.Context, job verdict.Job, script func(*Live)) verdict.Result {
	began, story := time.Now(), job.Scenario
	if story.Seed != nil {
		job.Seed = *story.Seed
	}
	ctx, cancel := context.WithTimeoutCause(ctx, longestJudgement, fmt.Errorf("the run did not end within %v of real time", longestJudgement))
	defer cancel()
	t := &trial{engine: e, ctx: ctx, job: job, script: script, outcomes: map[scenario.Check]check.Outcome{}, result: verdict.Result{
		Scenario: story.Name, At: story.At, Tags: story.Tags, Controllers: story.Controllers,
		Backend: e.config.Backend.Name(), Seed: job.Seed,
	}}
	t.conclude(t.hold())
	t.result.Seconds = time.Since(began).Seconds()
	return t.result
}

// skipped is the reason that a scenario cannot run here.
type skipped string

func (s skipped) Error() string { return string(s) }

// badInput is a mistake in a scenario that shows only when it runs.
type badInput struct {
	at  scenario.Position
	err error
}

func (b *badInput) Error() string { return fmt.Sprintf("%v: %v", b.at, b.err) }
func (b *badInput) Unwrap() error { return b.err }

// errOver ends a run whose history already holds the reason, for the checks to find.
var errOver = errors.New("the run cannot go on")

// longestRealWait is the most that a scenario may ask to wait when time is real.
const longestRealWait = time.Minute

// whySkipped returns the reason that a scenario cannot run on this backend and clock, or nil.
func (e *Engine) whySkipped(story *scenario.Scenario, clock history.Clock) error {
	name := e.config.Backend.Name()
	if len(story.Backends) > 0 && !slices.Contains(story.Backends, name) {
		return skipped("it runs only on " + strings.Join(story.Backends, ", "))
	}
	if story.ManualWorkloads && e.config.Backend.Traits().RealControllers {
		return skipped("it has `workloads: manual`, and " + name + " runs real ones")
	}
	var total time.Duration
	for _, step := range story.Steps {
		total += waitOf(step)
	}
	if clock == history.Real && total > longestRealWait {
		return needsVirtualTime(total)
	}
	return nil
}

func waitOf(step scenario.Step) time.Duration {
	switch {
	case step.Wait != nil:
		return *step.Wait
	case step.Fault != nil:
		return step.Fault.For
	}
	return step.Holds
}

func needsVirtualTime(length time.Duration) skipped {
	return skipped(fmt.Sprintf("it waits for %v, which needs the virtual clock: a Go controller on the fake", length))
}
