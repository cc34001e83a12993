package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"sync"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/inprocess"
	"github.com/rehearse/rehearse/internal/inputs"
	"github.com/rehearse/rehearse/internal/operator"
	"github.com/rehearse/rehearse/internal/report"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/suite"
	"github.com/rehearse/rehearse/internal/verdict"
)

// Runner is an open Suite. Its backends start when they are first needed, and run until Close. It
// is safe for concurrent use.
type Runner struct {
	config   Suite
	loaded   *suite.Suite
	inputs   func() *inputs.Files
	backends []*runningBackend
	// ownGroup holds the suite's Go controllers, for stories told in Go.
	ownGroup func() (*suite.Group, error)
}

// Scenario is one of a Runner's scenarios.
type Scenario struct {
	Name string
	Tags []string
	File string
	Line int
	// Rerun is the command that the report of a failure gives for running it again.
	Rerun string

	loaded *scenario.Scenario
}

// Open reads and checks the suite's scenarios. The error lists every mistake in them.
func (s Suite) Open(ctx context.Context) (*Runner, error) {
	s.Seed = cmp.Or(s.Seed, 1)
	for i, controller := range s.Controllers {
		if slices.ContainsFunc(s.Controllers[:i], func(other Controller) bool { return other.Name == controller.Name }) {
			return nil, fmt.Errorf("two of the suite's Controllers are named %q", controller.Name)
		}
	}
	runner := &Runner{config: s, loaded: &suite.Suite{}, ownGroup: sync.OnceValues(s.loadControllers)}
	if len(s.Paths) > 0 {
		var err error
		runner.loaded, err = suite.Load(ctx, suite.Config{Paths: s.Paths, Controllers: s.Controllers, Substitutes: s.Substitute, Tags: s.Tags})
		if err != nil {
			return nil, report.MaskMistakes(err, s.Paths)
		}
	}
	runner.inputs = sync.OnceValue(func() *inputs.Files { return inputs.Of(s.Paths, runner.loaded) })
	if len(s.Backends) == 0 {
		s.Backends = []Backend{fakes.Backend()}
	}
	for _, each := range s.Backends {
		runner.backends = append(runner.backends, &runningBackend{Backend: each, engines: map[*suite.Group]*engine.Engine{}})
	}
	return runner, nil
}

func (s Suite) loadControllers() (*suite.Group, error) {
	group := &suite.Group{Operators: map[string]*operator.Operator{}}
	for _, controller := range s.Controllers {
		loaded, err := inprocess.Load(controller)
		if err != nil {
			return nil, err
		}
		group.Operators[controller.Name] = loaded
	}
	if len(group.Operators) == 0 {
		return nil, errors.New("the suite has no Controllers")
	}
	return group, nil
}

// Scenarios lists the scenarios in the order of their files.
func (r *Runner) Scenarios() []Scenario {
	var all []Scenario
	for _, loaded := range r.loaded.Scenarios {
		all = append(all, Scenario{Name: loaded.Name, Tags: slices.Clone(loaded.Tags), File: loaded.At.File, Line: loaded.At.Line, loaded: loaded})
	}
	return all
}

// Run plays one of the runner's scenarios and applies the checks.
func (r *Runner) Run(ctx context.Context, s Scenario) Result {
	return r.judgeLoaded(ctx, s, func(judge verdict.Judge) verdict.Result {
		return judge.Judge(ctx, verdict.Job{Scenario: s.loaded, Seed: r.config.Seed})
	})
}

// Explore plays one of the runner's scenarios under faults, and shrinks each failure.
func (r *Runner) Explore(ctx context.Context, s Scenario) Result {
	return r.judgeLoaded(ctx, s, func(judge verdict.Judge) verdict.Result {
		return inputs.SaveReplays(r.inputs, r.config.Out, func(out string) verdict.Result {
			return explore.Scenario(ctx, judge, s.loaded, explore.Options{Seed: r.config.Seed, Budget: r.config.Budget, Out: out})
		})
	})
}

func (r *Runner) judgeLoaded(ctx context.Context, s Scenario, play func(verdict.Judge) verdict.Result) Result {
	if !slices.Contains(r.loaded.Scenarios, s.loaded) {
		return Result{Verdict: Error, Report: fmt.Sprintf("the scenario %q does not come from this runner's Scenarios", s.Name)}
	}
	return r.judge(ctx, s, r.loaded.GroupOf(s.loaded), func(judge clocked) verdict.Result { return play(judge) })
}

// judge plays a scenario on each backend.
func (r *Runner) judge(ctx context.Context, s Scenario, group *suite.Group, play func(clocked) verdict.Result) Result {
	var result Result
	for _, running := range r.backends {
		outcome := verdict.Result{Scenario: s.Name, At: s.loaded.At, Backend: running.Name(), Verdict: verdict.Error}
		if judge, err := running.engineFor(ctx, group, s.loaded); err != nil {
			outcome.Reason = err.Error()
		} else {
			outcome = play(clocked{judge, r.config.RealClock})
		}
		running.note(outcome)
		result.add(report.Convert(outcome, report.Origin{
			Scenario: s.loaded, Operators: slices.Collect(maps.Values(group.Operators)), Strict: r.config.Strict, Rerun: s.Rerun,
		}))
	}
	return result
}

// Close stops the backends. One on which a scenario failed first saves its logs, if it has any.
func (r *Runner) Close() error {
	var problems []error
	for _, running := range r.backends {
		problems = append(problems, running.close())
	}
	return errors.Join(problems...)
}

// clocked is an engine with the suite's choice of clock.
type clocked struct {
	*engine.Engine
	real bool
}

func (c clocked) with(job verdict.Job) verdict.Job {
	if c.real {
		job.Clock = history.Real
	}
	return job
}

func (c clocked) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	return c.Engine.Judge(ctx, c.with(job))
}

type runningBackend struct {
	Backend

	mutex   sync.Mutex
	started bool
	failure error
	failed  bool
	engines map[*suite.Group]*engine.Engine
}

func (b *runningBackend) engineFor(ctx context.Context, group *suite.Group, story *scenario.Scenario) (*engine.Engine, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.started {
		b.started, b.failure = true, b.Start(ctx)
	}
	if b.failure != nil {
		return nil, b.failure
	}
	for _, name := range story.Controllers {
		if err := group.Operators[name].Launcher.Prepare(ctx); err != nil {
			return nil, err
		}
	}
	if b.engines[group] == nil {
		b.engines[group] = engine.New(engine.Config{Backend: b.Backend, Operators: group.Operators, Quiet: group.Quiet})
	}
	return b.engines[group], nil
}

func (b *runningBackend) note(outcome verdict.Result) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	b.failed = b.failed || outcome.Verdict == verdict.Fail || outcome.Verdict == verdict.Error
}

func (b *runningBackend) close() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if !b.started {
		return nil
	}
	var unsaved error
	if saver, hasLogs := b.Backend.(backend.LogSaver); hasLogs && b.failed && b.failure == nil {
		var folder string
		if folder, unsaved = saver.SaveLogs(); unsaved == nil {
			fmt.Fprintf(os.Stderr, "rehearse: the logs of %s are in %s\n", b.Name(), folder)
		}
	}
	b.started = false
	return errors.Join(unsaved, b.Stop())
}
