package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/suite"
)

// Runner is an open Suite. Its backends start when they are first needed, and run until Close. It
// is safe for concurrent use.
type Runner struct{ driver *driver.Driver }

// Scenario is one of a Runner's scenarios.
type Scenario struct {
	Name string
	Tags []string
	File string
	Line int
	// Rerun is the command that the report of a failure gives for running it again.
	Rerun string

	task *driver.Task
}

// Open reads and checks the suite's scenarios. The error lists every mistake in them.
func (s Suite) Open(ctx context.Context) (*Runner, error) {
	err := suite.CheckNames(s.Controllers)
	config := driver.Config{
		Suite:    suite.Config{Paths: s.Paths, Controllers: s.Controllers, Substitutes: s.Substitute, Tags: s.Tags},
		Backends: s.Backends, Seed: cmp.Or(s.Seed, 1), Strict: s.Strict, RealClock: s.RealClock, Budget: s.Budget, Out: s.Out,
		Baseline: s.Baseline, UpdateBaseline: s.UpdateBaseline,
		Reports: driver.Reports{JSON: perProcess(s.JSON), JUnit: perProcess(s.JUnit), HTML: perProcess(s.HTML)},
	}
	if len(s.Backends) == 0 {
		config.Backends = []Backend{fakes.Backend()}
	}
	if err == nil && s.UpdateBaseline && perProcess(s.Baseline) != s.Baseline {
		err = errors.New("Suite.UpdateBaseline does not go with ginkgo -p: one process would replace what another wrote")
	}
	if err == nil && s.Shard != "" {
		config.Shard, err = driver.ParseShard("Suite.Shard", s.Shard)
	}
	if err != nil {
		return nil, err
	}
	opened, err := driver.Open(ctx, config)
	if err != nil {
		return nil, err
	}
	return &Runner{opened}, nil
}

// perProcess numbers a report's file under ginkgo -p, where each process has only some of the results.
func perProcess(path string) string {
	for _, arg := range os.Args {
		if number, found := strings.CutPrefix(arg, "--ginkgo.parallel.process="); found && path != "" && path != "-" && !report.IsStream(path) {
			return strings.TrimSuffix(path, filepath.Ext(path)) + "-" + number + filepath.Ext(path)
		}
	}
	return path
}

// Scenarios lists the scenarios of every shard, in the order of their files.
func (r *Runner) Scenarios() []Scenario {
	var all []Scenario
	for _, task := range r.driver.Tasks {
		s := task.Scenario
		all = append(all, Scenario{Name: s.Name, Tags: slices.Clone(s.Tags), File: s.At.File, Line: s.At.Line, task: task})
	}
	return all
}

// Run plays one of the runner's scenarios and applies the checks. It skips one of another shard.
func (r *Runner) Run(ctx context.Context, s Scenario) Result { return r.judge(ctx, driver.Run, s) }

// Explore plays one of the runner's scenarios with faults injected, and shrinks each failure.
func (r *Runner) Explore(ctx context.Context, s Scenario) Result {
	return r.judge(ctx, driver.Explore, s)
}

func (r *Runner) judge(ctx context.Context, mode driver.Mode, s Scenario) Result {
	if !slices.Contains(r.driver.Tasks, s.task) {
		return Result{Verdict: Error, Report: fmt.Sprintf("the scenario %q does not come from this runner's Scenarios", s.Name)}
	}
	results := r.driver.Judge(ctx, mode, s.task, s.Rerun)
	if results == nil {
		return Result{Verdict: Skip, Report: "it belongs to another shard"}
	}
	return resultOf(results)
}

// NothingRan returns a notice if every scenario was skipped or no fault plan ran, and whether that
// fails the suite, as it does a Strict one. It has none until each scenario has been run or explored.
func (r *Runner) NothingRan() (notice string, fails bool) {
	if !r.driver.AskedForAll() {
		return "", false
	}
	if notice, fails = r.driver.Report().Idle(); fails {
		notice += ", which fails a Strict suite"
	}
	return notice, fails
}

// Close stops the backends and writes the reports, and the baseline if it is updated. A backend on
// which a scenario failed first saves its logs, if it has any.
func (r *Runner) Close() error {
	_, err := r.driver.UpdateBaseline()
	return errors.Join(err, r.driver.Close(), r.driver.Save(r.driver.Report()))
}
