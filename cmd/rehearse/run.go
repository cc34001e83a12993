package main

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/report"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// options holds the flags that run and explore share.
type options struct {
	selection selection
	backends  backendFlags
	reports   reportFiles
	seed      int64
	parallel  int
	shard     string
	strict    bool
	failFast  bool
	timeout   time.Duration
}

func (o *options) register(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	o.selection.register(command)
	flags.Int64Var(&o.seed, "seed", 1, "`N` decides the order of requests and watch events, UIDs and generated names")
	flags.BoolVar(&o.strict, "strict", false, "fail on a warning, and when nothing ran")
	flags.BoolVar(&o.failFast, "fail-fast", false, "stop at the first failure")
	flags.IntVar(&o.parallel, "parallel", 0, "`N` runs at once (default: one a processor, and more for executables)")
	flags.StringVar(&o.shard, "shard", "", "do only part `I/N` of the work, from 0; "+indexVariable+" gives I when it is set")
	flags.DurationVar(&o.timeout, "timeout", 0, "stop after this `DURATION`, as on Ctrl-C")
	o.reports.register(command)
	o.backends.register(command)
}

func (a *app) runCommand() *cobra.Command {
	var o options
	command := &cobra.Command{
		Use:   "run PATH...",
		Short: "Run scenarios, with every default check",
		Long:  "Run lints the scenarios in the given files and folders, and then runs them.",
		Example: `  rehearse run scenarios
  rehearse run scenarios --tag orphan --controller foo=foo-runtime
  rehearse run scenarios --backend fake,envtest,kind
  rehearse run scenarios --backend cluster --kubeconfig ~/.kube/config --context staging
  rehearse run scenarios --junit junit.xml --html report.html`,
		Args: needs("scenario file or folder"),
		RunE: func(command *cobra.Command, paths []string) error {
			return a.rehearse(command, paths, &o, runOnce{&o})
		},
	}
	o.register(command)
	return command
}

// runOnce is the mode that judges each scenario as it is written.
type runOnce struct{ *options }

func (runOnce) takes(index int, shard report.Shard) bool { return index%shard.Count == shard.Index }

func (runOnce) begin(*stage) {}

func (runOnce) scenariosAtOnce(runsAtOnce int) int { return runsAtOnce }

func (r runOnce) judge(ctx context.Context, lane *lane, story *scenario.Scenario) verdict.Result {
	return lane.Judge(ctx, verdict.Job{
		Scenario: story, Seed: r.seed, KeepHistory: r.reports.html != "", KeepEndState: len(r.backends.names) > 1,
	})
}
