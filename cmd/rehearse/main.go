// Rehearse runs scenarios against Kubernetes controllers. See "rehearse --help".
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/internal/executable"
	"github.com/rehearse/rehearse/internal/inprocess"
	"github.com/rehearse/rehearse/internal/report"
)

func main() { os.Exit(execute(builtin.Controllers())) }

// app is what the commands share.
type app struct {
	builtin []inprocess.Controller
	// outcome is the exit code of a command that returns no error.
	outcome report.Outcome
}

// noVerdict marks an error that is no mistake of the user's. Any other is bad usage or input.
type noVerdict struct{ error }

var errInterrupted = errors.New("interrupted")

func execute(controllers []inprocess.Controller) int {
	a := &app{builtin: controllers}
	if len(os.Args) == 2 && os.Args[1] == workerArgument {
		return a.work()
	}
	ctx := interruptible()
	command, err := a.rootCommand().ExecuteContextC(ctx)
	if err == nil {
		return int(a.outcome)
	}
	printError(err)
	switch {
	case errors.As(err, new(noVerdict)), errors.As(err, new(*executable.CommandError)), ctx.Err() != nil:
		return int(report.NoVerdict)
	case errors.As(err, new(usageError)):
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
		Use:   "rehearse",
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
  rehearse explore scenarios    rerun them with crashes, lost replies and stale caches`,
		Version:       version(),
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	root.SetVersionTemplate("rehearse {{.Version}}\n")
	root.SetFlagErrorFunc(explainFlagError)
	root.AddCommand(a.runCommand(), a.exploreCommand(), a.lintCommand(), a.reportCommand(), a.serveCommand(),
		initCommand(), schemaCommand(), versionCommand(), completionCommand())
	return root
}
