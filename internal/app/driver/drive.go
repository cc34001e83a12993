package driver

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/rehearse/rehearse/internal/app/drive"
	"github.com/rehearse/rehearse/internal/app/inputs"
	"github.com/rehearse/rehearse/internal/app/recording"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/app/worker"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Drive is the mode in which a user's command takes the place of scenarios.
const Drive Mode = "drive"

// Command is a user's test command, and what to do with it.
type Command struct {
	drive.Command
	// With names the controllers to run beside it.
	With []string
	// Record is the folder for its tests as scenarios, or empty.
	Record string
	// Rerun writes the command line that repeats it on a backend, and Replay the one that runs a folder.
	Rerun  func(backend string) string
	Replay func(dir, projectFile, backend string) string
}

// OpenCommand is Open for a user's command, which is the one task.
func OpenCommand(ctx context.Context, config Config, command Command) (d *Driver, err error) {
	group := &suite.Group{}
	if len(command.With) > 0 {
		if group, err = suite.Resolve(ctx, config.Suite, command.With); err != nil {
			return nil, report.MaskMistakes(err, nil)
		}
	}
	loaded := &suite.Suite{Groups: []*suite.Group{group}}
	read, named := inputs.Of(nil, loaded), inputs.Named(command.Words...)
	if err := config.Reports.Protect(func(path string) bool { return !report.IsReport(path) && (read.Has(path) || named.Has(path)) }); err != nil {
		return nil, err
	}
	if d, err = Open(ctx, config); err != nil {
		return nil, err
	}
	d.suite, d.Tasks = loaded, []*Task{{Scenario: &scenario.Scenario{Name: string(Drive), Controllers: command.With}, group: group}}
	return d, nil
}

// Drive runs the command on one backend after another, and records it on the first. The error is that of the
// recording, or of stopping the backends.
func (d *Driver) Drive(ctx context.Context, command Command, out Output) error {
	task := d.Tasks[0]
	d.take(Drive, task)
	var problems []error
	// indexes gives an unverified test the same place on each backend.
	indexes := map[string]int{}
	for i, on := range d.targets {
		outcome := d.runCommand(ctx, on, task, command.Command)
		words := report.MaskCommand(command.Words, outcome.Result, d.origin(task))
		outcome.Result.Scenario = report.CommandName(words)
		rerun := ""
		if slices.Equal(words, command.Words) {
			rerun = command.Rerun(on.backend.Name())
		}
		add := func(task *Task, result verdict.Result, rerun string) {
			converted := d.convert(on, task, result, rerun, nil)
			d.results.add(resultKey{Drive, task, on}, result, converted)
			out.Result(converted)
		}
		add(task, outcome.Result, rerun)
		namesakes := map[string]int{}
		for _, test := range outcome.Unverified {
			result := test.Result(outcome, d.config.Strict)
			if namesakes[result.Scenario]++; namesakes[result.Scenario] > 1 {
				result.Scenario += fmt.Sprintf(" (%d)", namesakes[result.Scenario])
			}
			if indexes[result.Scenario] == 0 {
				indexes[result.Scenario] = len(indexes) + 1
			}
			add(&Task{Scenario: task.Scenario, index: indexes[result.Scenario], group: task.group}, result, "")
		}
		if command.Record != "" && i == 0 {
			problems = append(problems, d.record(ctx, on, task, command, outcome, out))
		}
		problems = append(problems, on.stop())
	}
	d.results.interrupted.Store(ctx.Err() != nil)
	return errors.Join(problems...)
}

func (d *Driver) runCommand(ctx context.Context, on *target, task *Task, command drive.Command) (outcome drive.Outcome) {
	hasContainers := on.backend.Traits().RealControllers
	outcome.Result = d.judge(ctx, on, task, func(on *target) verdict.Result {
		judge, _ := on.place(ctx, task)
		if hasContainers {
			judge = on.engine(task.group) // A worker's link to the backend cannot carry an exec or a port-forward.
		}
		job := verdict.Job{Scenario: task.Scenario, Seed: d.config.Seed}
		var err error
		if outcome, err = drive.Run(ctx, judge, job, command, hasContainers); err != nil {
			return worker.Unjudged(job, on.backend.Name(), err.Error())
		}
		return outcome.Result
	})
	return outcome
}

func (d *Driver) record(ctx context.Context, on *target, task *Task, command Command, outcome drive.Outcome, out Output) error {
	if !outcome.Ended || outcome.Result.History == nil {
		out.Hint("nothing was recorded, since the run did not reach its end")
		return nil
	}
	placed, slots := on.place(ctx, task)
	if err := os.MkdirAll(command.Record, 0o777); err != nil {
		return fmt.Errorf("--record: %w", err)
	}
	files, notes, err := recording.Save(ctx, recording.Config{
		Dir: command.Record, History: outcome.Result.History, Controllers: command.With, Operators: task.group.Operators, Seed: d.config.Seed,
		Judge: judgeFunc(func(ctx context.Context, job verdict.Job) verdict.Result {
			slots <- struct{}{}
			defer func() { <-slots }()
			if ctx.Err() != nil {
				return worker.Unjudged(job, on.backend.Name(), context.Cause(ctx).Error())
			}
			return placed.Judge(ctx, d.complete(job, task))
		}),
		Test: func(namespace string) recording.Test {
			return recording.Test{
				Name: outcome.Tests.Name(namespace), Passed: outcome.Passed || outcome.Tests.Passed(namespace),
				Unverified: slices.ContainsFunc(outcome.Unverified, func(test drive.Unverified) bool { return test.Namespace == namespace }),
			}
		},
	})
	for _, note := range notes {
		out.Hint(report.Mask(note))
	}
	switch {
	case err != nil:
		return fmt.Errorf("--record: %w", err)
	case files == nil && notes == nil:
		out.Hint("nothing was recorded, since the command wrote nothing")
	case files != nil:
		out.Hint(fmt.Sprintf("recorded %d of the command's tests; try: %s", len(files), command.Replay(command.Record, task.group.ProjectFile, on.backend.Name())))
	}
	return nil
}
