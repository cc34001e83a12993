// Package engine decides which runs a scenario needs, has package run play them, and judges what happened.
package engine

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/operator"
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
	sets  map[string]*controllerSet
}

// Live is a run whose steps come from Go code.
type Live = run.Live

// New makes an engine.
func New(config Config) *Engine {
	tuneHeap()
	return &Engine{config: config, baselines: newBaselines(), sets: map[string]*controllerSet{}}
}

// longestJudgement bounds the real time spent on one scenario, so that no run hangs.
const longestJudgement = 15 * time.Minute

// Judge plays a scenario and applies the checks.
func (e *Engine) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	if job.CommandDir != "" {
		return e.judgeCommand(ctx, job)
	}
	return e.JudgeLive(ctx, job, nil)
}

// JudgeLive is Judge for a scenario whose steps script takes. They are played again for the idempotent
// check; script itself runs again only if a clock stalls.
func (e *Engine) JudgeLive(ctx context.Context, job verdict.Job, script func(*Live)) verdict.Result {
	ctx, cancel := context.WithTimeoutCause(ctx, longestJudgement, fmt.Errorf("the run did not end within %v of real time", longestJudgement))
	defer cancel()
	return e.judge(ctx, job, script)
}

func (e *Engine) judge(ctx context.Context, job verdict.Job, script func(*Live)) verdict.Result {
	began, s := time.Now(), job.Scenario
	if s.Seed != nil {
		job.Seed = *s.Seed
	}
	j := &judgement{engine: e, ctx: ctx, job: job, outcomes: map[scenario.Check]check.Outcome{}, result: verdict.Result{
		Scenario: s.Name, At: s.At, Tags: s.Tags, Controllers: s.Controllers, Backend: e.config.Backend.Name(), Seed: job.Seed, Unplayed: len(s.Steps),
	}}
	j.conclude(j.playRuns(script))
	j.result.Seconds = time.Since(began).Seconds()
	return j.result
}

// whySkipped returns the reason that a scenario cannot run on this backend and clock, or nil.
func (e *Engine) whySkipped(s *scenario.Scenario, on clock.Clock) error {
	name := e.config.Backend.Name()
	if len(s.Backends) > 0 && !slices.Contains(s.Backends, name) {
		return run.Skipped("it runs only on " + strings.Join(s.Backends, ", "))
	}
	if s.ManualWorkloads && e.config.Backend.Traits().RealControllers {
		return run.Skipped("it has `workloads: manual`, and " + name + " runs real ones")
	}
	if e.config.Backend.Traits().RealControllers {
		if len(s.FailingPods) > 0 {
			return run.Skipped("it has `failingPods`, and " + name + " runs real ones")
		}
		// A real cluster has delays and Nodes of its own.
		for _, feature := range s.Simulate {
			if feature == scenario.FeatureLoadBalancers || feature == scenario.FeatureCertManager {
				return run.Skipped("it simulates `" + string(feature) + "`, and " + name + " simulates nothing")
			}
		}
	}
	var total time.Duration
	for _, step := range s.Steps {
		total += step.Verb.Traits().Waits + step.Holds
	}
	if total > on.Timing(clock.Needs{}).LongestWait {
		return run.TooLong(total)
	}
	return nil
}
