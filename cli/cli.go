// Package cli is the rehearse command, for a program that builds in its own Go controllers.
//
//	func main() { cli.Main(shop.Controller) }
//
// That program has every subcommand, flag and report. It runs its controllers on the virtual clock,
// in worker processes, so one that panics or exits fails only its own scenario.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/app/driver"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/app/suite"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/launch/executable"
)

// Main runs the command on the process's arguments, and exits. Scenarios use the controllers by name,
// unless their project file declares that name.
//
// Each worker is the same program started again, so main must reach Main with the same controllers
// every time, and must not parse the arguments itself.
func Main(controllers ...rehearse.Controller) { os.Exit(execute(controllers)) }

// app is what the commands share.
type app struct {
	builtin []rehearse.Controller
	// outcome is the exit code of a command that returns no error.
	outcome report.Outcome
}

// noVerdict marks an error that is no mistake of the user's. Any other is bad usage or input.
type noVerdict struct{ error }

var errInterrupted = errors.New("interrupted")

func execute(controllers []rehearse.Controller) int {
	if driver.IsWorker() {
		return driver.Work(controllers, fakes.Backend())
	}
	if err := suite.CheckNames(controllers); err != nil {
		printError(err)
		return int(report.BadInput)
	}
	a := &app{builtin: controllers}
	ctx := interruptible()
	command, err := a.rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return int(a.outcome)
	}
	printError(err)
	switch {
	case errors.As(err, new(noVerdict)), errors.As(err, new(*executable.CommandError)), ctx.Err() != nil:
		return int(report.NoVerdict)
	case errors.As(err, new(driver.UsageError)):
		fmt.Fprintf(os.Stderr, "Run '%s --help' for usage.\n", command.CommandPath())
	}
	return int(report.BadInput)
}

// interruptible returns a context that the first signal cancels. The second ends the process.
func interruptible() context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	for _, s := range []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP} {
		if s != syscall.SIGHUP || !signal.Ignored(s) { // nohup ignores it on purpose.
			signal.Notify(signals, s)
		}
	}
	go func() {
		<-signals
		signal.Stop(signals)
		cancel(errInterrupted)
	}()
	return ctx
}

func (a *app) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use:   programName(),
		Short: "Test Kubernetes controllers with scenarios, in memory and on real clusters",
		Long: `Rehearse runs YAML scenarios against unmodified Kubernetes controllers: on an
in-memory API in milliseconds, and then on envtest, kind or a cluster of yours.

Exit codes:
  0  everything passed
  1  a check or an expectation failed, or with --strict nothing ran
  2  bad usage or input, or no scenario was found
  3  no verdict: a backend did not start, a build failed, a run stalled or was interrupted`,
		Example: `  rehearse init                 write a project file and a first scenario
  rehearse run scenarios        run every scenario in a folder
  rehearse explore scenarios    rerun them with crashes, lost replies and stale caches
  rehearse drive --with shop -- chainsaw test e2e    run a suite that you already have`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("{{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(a.runCommand(), a.exploreCommand(), a.driveCommand(), a.lintCommand(), a.reportCommand(), a.serveCommand(),
		initCommand(), schemaCommand(), versionCommand(), completionCommand())
	rename := strings.NewReplacer(project.FileName, project.FileName, "rehearse", programName())
	for _, command := range append([]*cobra.Command{root}, root.Commands()...) {
		command.Example = rename.Replace(command.Example)
	}
	return root
}
