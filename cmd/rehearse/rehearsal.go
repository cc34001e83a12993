package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/inputs"
	"github.com/rehearse/rehearse/internal/rbac"
	"github.com/rehearse/rehearse/internal/report"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/secret"
	"github.com/rehearse/rehearse/internal/suite"
	"github.com/rehearse/rehearse/internal/verdict"
)

// mode is what tells run from explore.
type mode interface {
	// takes reports whether a shard has any work on the scenario at an index.
	takes(index int, shard report.Shard) bool
	// begin is called once a stage's backend is up.
	begin(*stage)
	scenariosAtOnce(runsAtOnce int) int
	judge(context.Context, *lane, *scenario.Scenario) verdict.Result
}

// rehearsal is one run or explore command.
type rehearsal struct {
	*options
	mode    mode
	console *console
	rerun   rerun
	report  *report.Report

	suite  *suite.Suite
	inputs func() *inputs.Files
	tasks  []*task
	// used holds the indexes of the granted rules that each group's controllers used.
	used map[*suite.Group]map[string][]int
}

// task is a scenario of this shard.
type task struct {
	index int
	story *scenario.Scenario
	group *suite.Group
	// unready says why one of its controllers cannot run.
	unready error
}

func (a *app) rehearse(command *cobra.Command, paths []string, o *options, m mode) error {
	began := time.Now()
	r := &rehearsal{
		options: o, mode: m, rerun: newRerun(command), used: map[*suite.Group]map[string][]int{},
		console: newConsole(o.reports.textStream(), len(o.backends.names) > 1),
		report: &report.Report{Run: report.Run{
			Rehearse: version(), Command: command.Name(), Backends: o.backends.names, Seed: o.seed, Strict: o.strict,
		}},
	}
	config, err := a.suiteConfig(o.selection, paths)
	if err != nil {
		return err
	}
	backends, err := r.checkFlags(command, paths)
	if err != nil {
		return err
	}
	ctx := command.Context()
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.timeout, fmt.Errorf("stopped by --timeout %v", o.timeout))
		defer cancel()
	}

	var stages []*stage
	for _, b := range backends {
		on, err := r.newStage(b)
		if err != nil {
			return noVerdict{err}
		}
		defer on.pool.Close()
		stages = append(stages, on)
	}
	// The first worker starts up while the files are read.
	stages[0].pool.Warm()
	if err := r.load(ctx, config); err != nil {
		return err
	}
	var problems []error
	for _, on := range stages {
		problems = append(problems, on.play(ctx))
	}

	r.report.Interrupted = ctx.Err() != nil
	r.report.Disagreements, r.report.UnusedRules = report.Compare(r.report.Results), r.unusedRules()
	r.report.Seconds = time.Since(began).Seconds()
	r.console.summary(r.report)
	a.outcome = r.report.Outcome()
	if r.reports.json != "" {
		r.report.Suite, err = r.suite.Digest()
	}
	if err := errors.Join(append(problems, err, r.reports.write(r.report))...); err != nil {
		return noVerdict{err}
	}
	return nil
}

func (r *rehearsal) checkFlags(command *cobra.Command, paths []string) (backends []backend.Backend, err error) {
	if r.parallel < 0 || r.timeout < 0 {
		return nil, badUsage("--parallel and --timeout cannot be negative")
	}
	if command.Flags().Changed("shard") {
		if r.report.Shard, err = parseShard(r.shard, os.Getenv(indexVariable)); err != nil {
			return nil, err
		}
	}
	var progress io.Writer = os.Stderr
	if r.reports.quiet {
		progress = io.Discard
	}
	if backends, err = r.backends.choose(command.Flags(), progress); err != nil {
		return nil, err
	}
	self, _ := os.Executable() // newStage reports its error.
	return backends, r.reports.check(inputs.Named(append([]string{r.selection.config, r.backends.kubeconfig, self}, paths...)...))
}

// load reads the suite, takes this shard's part of it, and builds the controllers that it needs.
func (r *rehearsal) load(ctx context.Context, config suite.Config) (err error) {
	if r.suite, err = suite.Load(ctx, config); err != nil {
		if ctx.Err() != nil {
			return noVerdict{err}
		}
		return report.MaskMistakes(err, config.Paths)
	}
	r.inputs = sync.OnceValue(func() *inputs.Files { return inputs.Of(config.Paths, r.suite) })
	// An earlier report may lie among the scenarios.
	if err := r.reports.spare(func(path string) bool {
		_, absent := os.Stat(path)
		return absent == nil && !report.IsReport(path) && r.inputs().Has(path)
	}); err != nil {
		return err
	}
	for index, story := range r.suite.Scenarios {
		if shard := r.report.Shard; shard != nil && !r.mode.takes(index, *shard) {
			continue
		}
		t := &task{index: index, story: story, group: r.suite.GroupOf(story)}
		for _, name := range story.Controllers {
			if err := t.group.Operators[name].Launcher.Prepare(ctx); err != nil && t.unready == nil {
				t.unready = fmt.Errorf("controller %s: %w", name, err)
			}
		}
		r.tasks = append(r.tasks, t)
	}
	return nil
}

// record adds a result to the report, and prints it.
func (r *rehearsal) record(t *task, result verdict.Result) {
	origin := report.Origin{
		Index: t.index, Scenario: t.story, Strict: r.strict, Timelines: r.reports.html != "" || r.reports.json != "",
		Rerun:  r.rerun.scenario(t.story.At.File, t.story.Name, result.Backend),
		Replay: func(file string) string { return r.rerun.replay(file, t.group.ProjectFile, result.Backend) },
	}
	if r.used[t.group] == nil {
		r.used[t.group] = map[string][]int{}
	}
	for _, name := range t.story.Controllers {
		origin.Operators = append(origin.Operators, t.group.Operators[name])
		used := r.used[t.group]
		used[name] = slices.Compact(slices.Sorted(slices.Values(slices.Concat(used[name], result.UsedRules[name]))))
	}
	converted := report.Convert(result, origin)
	if converted.Rerun == "" {
		// The start of a name finds the scenario too, along with its other cases.
		start, _, _ := strings.Cut(converted.Scenario, secret.Masked)
		converted.Rerun = r.rerun.scenario(t.story.At.File, start, result.Backend)
	}
	r.report.Results = append(r.report.Results, converted)
	r.console.result(converted)
}

// unusedRules names every controller of the suite, even one that this shard did not run, so that
// merging shards is an intersection. It says nothing when scenarios were cut short, as their
// controllers would seem to need less than they do.
func (r *rehearsal) unusedRules() []report.UnusedRules {
	if r.report.Outcome() != report.Passed {
		return nil
	}
	var unused []report.UnusedRules
	for _, group := range r.suite.Groups {
		for _, name := range slices.Sorted(maps.Keys(group.Operators)) {
			if rules := rbac.Unused(group.Operators[name], r.used[group][name]); len(rules) > 0 {
				unused = append(unused, report.UnusedRules{Controller: name, Project: group.ProjectFile, Rules: rules})
			}
		}
	}
	return unused
}
