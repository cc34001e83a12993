package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/launch/gobuild"
)

var clocks = []string{string(history.Virtual), string(history.Real)}

// options holds the flags of run, explore and drive. Those that need no parsing go straight into Config.
type options struct {
	driver.Config
	selection selection
	backends  backendFlags
	reports   reportFlags
	shard     string
	clock     string
	timeout   time.Duration
}

func (o *options) register(command *cobra.Command) {
	flags := command.Flags()
	o.selection.register(command)
	flags.BoolVar(&o.FailFast, "fail-fast", false, "stop at the first failure")
	flags.IntVar(&o.Parallel, "parallel", 0, "`N` runs at once (default: one a processor, and more for executables)")
	flags.StringVar(&o.shard, "shard", "", "do only part `I/N` of the work, from 0; "+driver.IndexVariable+" gives I when it is set")
	flags.BoolVar(&o.NoShortcuts, "no-shortcuts", false, "do even the work that should not change a finding")
	o.registerJudging(command)
}

// registerJudging adds the flags that drive has too.
func (o *options) registerJudging(command *cobra.Command) {
	flags := command.Flags()
	flags.SortFlags = false
	flags.Int64Var(&o.Seed, "seed", 1, "`N` decides the order of requests and watch events, UIDs and generated names")
	flags.StringVar(&o.clock, "clock", clocks[0], "`CLOCK`: virtual wherever a run can have it, or real for every run")
	flags.BoolVar(&o.Strict, "strict", false, "fail on a warning, and when nothing ran")
	flags.StringVar(&o.Baseline, "baseline", "", "`FILE` of known findings; only new ones fail")
	flags.BoolVar(&o.UpdateBaseline, "update-baseline", false, "add this run's findings to the --baseline, and drop those that are mended")
	flags.DurationVar(&o.timeout, "timeout", 0, "stop after this `DURATION`, as on Ctrl-C")
	mustRegister(command.RegisterFlagCompletionFunc("clock", cobra.FixedCompletions(clocks, cobra.ShellCompDirectiveNoFileComp)))
	mustRegister(command.MarkFlagFilename("baseline", "yaml", "yml"))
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
			return a.judge(command, driver.Run, paths, &o)
		},
	}
	o.register(command)
	return command
}

// judge is the body of run and explore.
func (a *app) judge(command *cobra.Command, mode driver.Mode, paths []string, o *options) error {
	config, err := a.driverConfig(command, paths, o)
	if err != nil {
		return err
	}
	return a.conduct(command, o, func(ctx context.Context) (*driver.Driver, error) { return driver.Open(ctx, config) },
		func(ctx context.Context, d *driver.Driver, out driver.Output) error {
			return d.JudgeAll(ctx, mode, out)
		})
}

// conduct opens a driver, has it play, and reports.
func (a *app) conduct(command *cobra.Command, o *options, open func(context.Context) (*driver.Driver, error),
	play func(context.Context, *driver.Driver, driver.Output) error,
) error {
	ctx := command.Context()
	if o.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, o.timeout, fmt.Errorf("stopped by --timeout %v", o.timeout))
		defer cancel()
	}
	if o.reports.quiet {
		ctx = gobuild.WithProgress(ctx, io.Discard)
	}
	console, rerun := newConsole(o.reports.textStream(), len(o.backends.names) > 1), newRerun(command)
	d, err := open(ctx)
	if err != nil && ctx.Err() != nil {
		return noVerdict{err}
	} else if err != nil {
		return err
	}
	err = play(ctx, d, driver.Output{Result: console.result, Progress: console.progress, Hint: console.hint, Rerun: rerun.scenario, Replay: rerun.replay})
	all := d.Report()
	console.summary(all)
	a.outcome = all.Outcome()
	updated, updateErr := d.UpdateBaseline()
	if updated != "" {
		console.hint(updated)
	}
	if err := errors.Join(err, updateErr, d.Save(all)); err != nil {
		return noVerdict{err}
	}
	return filterError(all)
}

func filterError(all *report.Report) error {
	if all.BadFilter == "" {
		return nil
	}
	return errors.New(all.BadFilter)
}

func (a *app) driverConfig(command *cobra.Command, paths []string, o *options) (config driver.Config, err error) {
	config = o.Config
	config.Workers, config.Reports, config.OtherInputs = true, o.reports.Reports, []string{o.backends.kubeconfig}
	if config.Suite, err = a.suiteConfig(o.selection, paths); err != nil {
		return config, err
	}
	if err := checkCombination(command.Flags()); err != nil {
		return config, err
	}
	if o.Parallel < 0 || o.timeout < 0 {
		return config, driver.BadUsage("--parallel and --timeout cannot be negative")
	}
	if !slices.Contains(clocks, o.clock) {
		return config, driver.BadUsage("--clock takes virtual or real, and was given %q", o.clock)
	}
	config.RealClock = o.clock == string(history.Real)
	if command.Flags().Changed("shard") {
		if config.Shard, err = driver.ParseShard("--shard", o.shard); err != nil {
			return config, err
		}
	}
	var progress io.Writer = os.Stderr
	if o.reports.quiet {
		progress = io.Discard
	}
	config.Backends, err = o.backends.choose(command.Flags(), progress)
	return config, err
}
