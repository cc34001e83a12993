package main

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/inputs"
	"github.com/rehearse/rehearse/internal/report"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

func (a *app) exploreCommand() *cobra.Command {
	e := &explorer{}
	command := &cobra.Command{
		Use:   "explore PATH...",
		Short: "Rerun scenarios with faults and variations, to find what they do not mention",
		Long: `Explore runs each scenario, and then again with errors, lost replies, crashes and
conflicts at each write and external call, with stale and dropped watches, and with
variations such as a deleted child. Each finding is confirmed, shrunk and told as a story.

With no --budget it tries every such plan. With one, it goes on to seeded interleavings
and pairs of faults, and stops when the time is spent.`,
		Example: `  rehearse explore scenarios
  rehearse explore scenarios --budget 5m --out findings
  rehearse explore scenarios/mailgun --controller mailgun=mailgun-tutorial --fail-fast
  rehearse explore scenarios --shard 0/3 --json shard-0.json`,
		Args: needs("scenario file or folder"),
		RunE: func(command *cobra.Command, paths []string) error {
			if e.budget < 0 || e.budget == 0 && command.Flags().Changed("budget") {
				return badUsage("--budget must be more than zero")
			}
			if e.out != "" {
				if err := report.CheckPath(filepath.Join(e.out, "replay.yaml")); err != nil {
					return fmt.Errorf("--out: %w", err)
				}
			}
			return a.rehearse(command, paths, &e.options, e)
		},
	}
	command.Flags().DurationVar(&e.budget, "budget", 0, "`DURATION` to share among the scenarios")
	command.Flags().StringVar(&e.out, "out", "", "`DIR` in which to save a replayable scenario for each finding")
	mustRegister(command.MarkFlagDirname("out"))
	e.register(command)
	return command
}

// explorer is the mode that explores each scenario.
type explorer struct {
	options
	budget time.Duration
	out    string

	stage *stage
	began time.Time

	mu sync.Mutex
	// progress has an entry for each scenario that has begun on the stage.
	progress map[*scenario.Scenario]explore.Progress
}

// takes is always true: it is the plans that are sharded.
func (*explorer) takes(int, report.Shard) bool { return true }

func (e *explorer) begin(on *stage) {
	e.stage, e.began, e.progress = on, time.Now(), map[*scenario.Scenario]explore.Progress{}
}

// scenariosAtOnce lets one scenario's plans fill the processors while the next one's are being made.
func (e *explorer) scenariosAtOnce(runsAtOnce int) int {
	if e.budget > 0 || e.failFast {
		return 1
	}
	return min(runsAtOnce, 2)
}

func (e *explorer) judge(ctx context.Context, lane *lane, story *scenario.Scenario) verdict.Result {
	options := explore.Options{
		Seed: e.seed, Budget: e.share(story), Parallel: lane.width, FailFast: e.failFast,
		Progress: func(progress explore.Progress) { e.show(story, progress) },
	}
	if shard := e.stage.report.Shard; shard != nil {
		options.Shard = explore.Shard(*shard)
	}
	var judge verdict.Judge = lane
	if e.reports.html != "" {
		judge = keepingHistory{lane, story}
	}
	return inputs.SaveReplays(e.stage.inputs, e.out, func(out string) verdict.Result {
		options.Out = out
		return explore.Scenario(ctx, judge, story, options)
	})
}

// share begins a scenario, and returns an equal part of what is left of the stage's budget.
func (e *explorer) share(story *scenario.Scenario) time.Duration {
	e.mu.Lock()
	defer e.mu.Unlock()
	waiting := len(e.stage.tasks) - len(e.progress)
	e.progress[story] = explore.Progress{}
	if e.budget == 0 {
		return 0
	}
	left := e.budget/time.Duration(len(e.backends.names)) - time.Since(e.began)
	return max(left/time.Duration(waiting), time.Nanosecond)
}

func (e *explorer) show(story *scenario.Scenario, progress explore.Progress) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.progress[story] = progress
	e.stage.console.progress(func() string {
		var sum explore.Progress
		for _, one := range e.progress {
			sum.Plans, sum.Done, sum.Findings = sum.Plans+one.Plans, sum.Done+one.Done, sum.Findings+one.Findings
		}
		return fmt.Sprintf("exploring scenario %d/%d: %d/%d plans, %.0f a second, %d found",
			len(e.progress), len(e.stage.tasks), sum.Done, sum.Plans, float64(sum.Done)/time.Since(e.began).Seconds(), sum.Findings)
	})
}

// keepingHistory asks for the history of one scenario, and not of the plans made from it.
type keepingHistory struct {
	judge verdict.Judge
	of    *scenario.Scenario
}

func (k keepingHistory) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	job.KeepHistory = job.KeepHistory || job.Scenario == k.of
	return k.judge.Judge(ctx, job)
}
