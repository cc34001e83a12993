package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/format/project"
)

func (a *app) driveCommand() *cobra.Command {
	var o options
	var driven driver.Command
	command := &cobra.Command{
		Use:   "drive [--with CONTROLLER] [--record DIR] -- COMMAND [ARG]...",
		Short: "Run a suite that you already have: Chainsaw, KUTTL, Go or shell",
		Long: `Drive starts the backend, the mocks and the controller, and runs your own command with a
KUBECONFIG that leads there. It fails if the command does, or if a check finds something
in what the controller did meanwhile. A test that needs a container is named as unverified.

With no --with, the command brings its own controller, as an envtest suite does.`,
		Example: `  rehearse drive --with shop -- chainsaw test ./e2e
  rehearse drive --with shop --record recorded -- kubectl kuttl test ./e2e
  rehearse drive --with shop --backend kind --timeout 20m -- ./e2e.sh
  rehearse drive -- go test ./internal/controller`,
		DisableFlagsInUseLine: true,
		RunE: func(command *cobra.Command, words []string) error {
			driven.Words = words
			if err := checkDriven(command, driven); err != nil {
				return err
			}
			if len(driven.With) > 0 {
				o.selection.config = cmp.Or(o.selection.config, project.Find("."))
			}
			config, err := a.driverConfig(command, nil, &o)
			if err != nil {
				return err
			}
			driven.Stdout, driven.Stderr = os.Stdout, os.Stderr
			if o.reports.UseStdout() {
				driven.Stdout = os.Stderr
			}
			// The command has a process group of its own, and would be stopped for reading the terminal.
			if !term.IsTerminal(int(os.Stdin.Fd())) {
				driven.Stdin = os.Stdin
			}
			rerun := newRerun(command)
			driven.Rerun, driven.Replay = func(backend string) string { return rerun.drive(words, backend) }, rerun.folder
			return a.conduct(command, &o, func(ctx context.Context) (*driver.Driver, error) { return driver.OpenCommand(ctx, config, driven) },
				func(ctx context.Context, d *driver.Driver, out driver.Output) error { return d.Drive(ctx, driven, out) })
		},
	}
	flags := command.Flags()
	flags.SetInterspersed(false)
	flags.StringSliceVar(&driven.With, "with", nil, "`CONTROLLERS` to run beside the command")
	flags.StringVar(&driven.Record, "record", "", "`DIR` in which to save the command's tests as scenarios")
	flags.StringVar(&o.selection.config, "config", "", "project `FILE` (default: the nearest rehearse.yaml)")
	mustRegister(command.MarkFlagDirname("record"), command.MarkFlagFilename("config", "yaml", "yml"))
	o.registerJudging(command)
	return command
}

func checkDriven(command *cobra.Command, driven driver.Command) error {
	flags, with := command.Flags(), driven.With
	switch {
	case len(driven.Words) == 0:
		return driver.BadUsage("name the command to run, after --")
	case flags.Changed("with") && (len(with) == 0 || slices.Contains(with, "")):
		return driver.BadUsage("--with was given an empty value")
	case len(slices.Compact(slices.Sorted(slices.Values(with)))) < len(with):
		return driver.BadUsage("--with names a controller twice")
	case flags.Changed("record") && (driven.Record == "" || driven.Record[0] == '-'):
		return driver.BadUsage("--record takes the folder to write scenarios to, and was given %q", driven.Record)
	case len(with) == 0 && driven.Record != "":
		return driver.BadUsage("--record needs --with, since a scenario names its controller")
	case len(with) == 0 && flags.Changed("config"):
		return driver.BadUsage("--config needs --with, to name a controller of that project")
	}
	program := driven.Words[0]
	switch _, err := exec.LookPath(program); {
	case err != nil && strings.Contains(program, " "):
		return driver.BadUsage("there is no program %q; no shell splits the command, so give each word apart, or use sh -c", program)
	case err != nil:
		return fmt.Errorf("the command %q cannot be run: %w", program, errors.Unwrap(err))
	case driven.Record != "":
		if err := report.CheckPath(filepath.Join(driven.Record, ".recording")); err != nil {
			return fmt.Errorf("--record: cannot write to %s: %w", driven.Record, errors.Unwrap(err))
		}
	}
	return nil
}

func (r rerun) drive(words []string, backend string) string {
	return report.Shell(slices.Concat(r.program, []string{r.command}, r.repeat("with", "config", "seed", "strict", "baseline"), r.onBackend(backend), []string{"--"}, words)...)
}

// folder is replay for the scenarios in a folder.
func (r rerun) folder(dir, projectFile, backend string) string {
	return r.replay(filepath.Clean(dir)+string(filepath.Separator), projectFile, backend)
}
