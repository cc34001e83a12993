package driver

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/app/inputs"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/app/worker"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Mode is what is done with a scenario. Its values are the names of the commands.
type Mode string

// The modes.
const (
	Run     Mode = "run"
	Explore Mode = "explore"
	live    Mode = "live"
)

// Judge runs or explores one scenario on each backend in turn. It returns no result for a scenario
// of another shard. rerun is the command to print with a failure.
func (d *Driver) Judge(ctx context.Context, mode Mode, task *Task, rerun string) []report.Result {
	if !d.take(mode, task) {
		return nil
	}
	return d.onEachTarget(ctx, mode, task, rerun, func(on *target) verdict.Result {
		return d.play(ctx, mode, on, task, d.config.Budget, func(explore.Progress) {})
	})
}

// JudgeLive runs a scenario written in Go against all the Go controllers, on each backend in turn.
// play passes the job to the engine, with the steps.
func (d *Driver) JudgeLive(ctx context.Context, s *scenario.Scenario, play func(*engine.Engine, verdict.Job) verdict.Result) ([]report.Result, error) {
	if s.Controllers = d.goControllers(); s.Controllers == nil {
		return nil, errors.New("the suite has no Controllers")
	}
	group, err := d.goGroup()
	if err != nil {
		return nil, err
	}
	// Its index follows those of the files, run and explored.
	task := &Task{Scenario: s, group: group, index: 2*len(d.Tasks) + int(d.results.live.Add(1)) - 1}
	return d.onEachTarget(ctx, live, task, "", func(on *target) verdict.Result {
		return play(on.engine(group), d.complete(d.job(task), task))
	}), nil
}

func (d *Driver) onEachTarget(ctx context.Context, mode Mode, task *Task, rerun string, play func(*target) verdict.Result) (all []report.Result) {
	for _, on := range d.targets {
		result := d.judge(ctx, on, task, play)
		converted := d.convert(on, task, result, rerun, nil)
		d.results.add(resultKey{mode, task, on}, result, converted)
		all = append(all, converted)
	}
	return all
}

// judge calls play once the controllers are built and the backend is up, or else says why not.
func (d *Driver) judge(ctx context.Context, on *target, task *Task, play func(*target) verdict.Result) verdict.Result {
	if err := ready(ctx, on, task); err != nil {
		result := worker.Unjudged(d.job(task), on.backend.Name(), err.Error())
		result.Unplayed = len(task.Scenario.Steps)
		return result
	}
	if d.config.FailFast && on.failed.Load() {
		result := worker.Unjudged(d.job(task), on.backend.Name(), "--fail-fast stopped before it")
		result.Verdict, result.Checks = verdict.Skip, nil
		return result
	}
	result := play(on)
	if result.Verdict == verdict.Error && ctx.Err() != nil {
		result.Reason = context.Cause(ctx).Error()
	} else if result.Verdict == verdict.Error {
		on.unjudged.Store(true)
	}
	return result
}

func ready(ctx context.Context, on *target, task *Task) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if err := prepare(ctx, task.group, task.Scenario.Controllers); err != nil {
		return err
	}
	return on.start(ctx)
}

// prepare builds controllers. A launcher builds only once, however often it is asked.
func prepare(ctx context.Context, group *suite.Group, names []string) error {
	for _, name := range names {
		if err := group.Operators[name].Launcher.Prepare(ctx); err != nil {
			return fmt.Errorf("controller %s: %w", name, err)
		}
	}
	return nil
}

// play runs or explores a scenario from a file. Only exploring has a budget and progress.
func (d *Driver) play(ctx context.Context, mode Mode, on *target, task *Task, budget time.Duration, progress func(explore.Progress)) verdict.Result {
	placed, slots := on.place(ctx, task)
	judge := judgeFunc(func(ctx context.Context, job verdict.Job) verdict.Result {
		slots <- struct{}{}
		defer func() { <-slots }()
		// Starting a run that is already cancelled would overrun a budget.
		if ctx.Err() != nil {
			return worker.Unjudged(job, on.backend.Name(), context.Cause(ctx).Error())
		}
		return placed.Judge(ctx, d.complete(job, task))
	})
	if mode == Run {
		return judge(ctx, d.job(task))
	}
	// Built here, a previous release takes nothing from the budget. The plans that need it report a failure.
	for _, name := range task.Scenario.Controllers {
		if previous := task.group.Operators[name].Previous; previous != nil && !d.config.Plans.List {
			_ = previous.Launcher.Prepare(ctx)
		}
	}
	options := explore.Options{
		Seed: d.config.Seed, Budget: budget, Parallel: cap(slots), FailFast: d.config.FailFast, Progress: progress,
		Only: d.config.Plans.Only, Plan: d.config.Plans.ID, List: d.config.Plans.List, Known: d.known(task), NoShortcuts: d.config.NoShortcuts,
		RealPods: on.backend.Traits().RealControllers, Specs: d.specs(task),
	}
	if shard := d.config.Shard; shard != nil {
		options.Shard = explore.Shard(*shard)
	}
	return inputs.SaveReplays(d.inputs, d.config.Out, func(out string) verdict.Result {
		options.Out = out
		return explore.Scenario(ctx, judge, task.Scenario, options)
	})
}

// specs gathers what the edits of a scenario's roots are made from.
func (d *Driver) specs(task *Task) explore.Specs {
	folder := filepath.Dir(task.Scenario.At.File)
	others, _ := d.folders.LoadOrStore(folder, sync.OnceValue(func() []*scenario.Scenario { return suite.InFolder(folder) }))
	specs := explore.Specs{Fields: task.group.Fields(task.Scenario), Samples: task.group.Samples(task.Scenario), Scenarios: others.(func() []*scenario.Scenario)()}
	for _, name := range task.Scenario.Controllers {
		specs.CRDs = append(specs.CRDs, task.group.Operators[name].CRDs...)
	}
	return specs
}

// job is a scenario's run as it is written.
func (d *Driver) job(task *Task) verdict.Job {
	return verdict.Job{Scenario: task.Scenario, Seed: d.config.Seed, KeepEndState: len(d.targets) > 1}
}

// complete applies the settings that hold for every job, explored plans included.
func (d *Driver) complete(job verdict.Job, task *Task) verdict.Job {
	job.NoShortcuts = d.config.NoShortcuts
	if d.config.RealClock {
		job.Clock = history.Real
	}
	// The page has a timeline for the scenario, but not for each plan made from it.
	job.KeepHistory = job.KeepHistory || d.config.Reports.HTML != "" && job.Scenario == task.Scenario
	return job
}

type judgeFunc func(context.Context, verdict.Job) verdict.Result

func (f judgeFunc) Judge(ctx context.Context, job verdict.Job) verdict.Result { return f(ctx, job) }
