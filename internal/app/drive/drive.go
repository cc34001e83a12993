// Package drive runs a user's own test command against a run's API server, and adds the command's verdict
// to that of the checks.
package drive

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Outcome is what became of a command.
type Outcome struct {
	// Result has the checks' findings and the command's own failure.
	Result verdict.Result
	// Unverified holds the tests that needed a container and got none.
	Unverified []Unverified
	// Ended says that the command ran until it exited, and Passed that its status was 0.
	Ended, Passed bool
	Tests         *Tests
}

// Run has a judge serve the command. hasContainers says that pods really run on its backend.
func Run(ctx context.Context, judge verdict.Judge, job verdict.Job, command Command, hasContainers bool) (outcome Outcome, err error) {
	dir, err := os.MkdirTemp("", "rehearse-")
	if err != nil {
		return outcome, err
	}
	defer os.RemoveAll(dir)
	if job.CommandDir, err = filepath.Abs(dir); err != nil {
		return outcome, err
	}
	// The command is stopped if its run ends first.
	serving, end := context.WithCancel(ctx)
	judged := make(chan verdict.Result)
	go func() {
		result := judge.Judge(ctx, job)
		end()
		judged <- result
	}()

	outcome.Tests = &Tests{}
	var exit *os.ProcessState
	if marker := filepath.Join(job.CommandDir, verdict.ServingFile); awaitFile(serving, marker) {
		command.envtest = len(job.Scenario.Controllers) == 0
		exit, err = command.run(serving, job.CommandDir, outcome.Tests)
		wasServed := os.Remove(marker) == nil
		outcome.Ended = err == nil && wasServed && serving.Err() == nil
		outcome.Passed = outcome.Ended && exit.Success()
	}
	if outcome.Result = <-judged; err != nil {
		return outcome, err
	}
	outcome.conclude(exit, hasContainers)
	return outcome, nil
}

func awaitFile(ctx context.Context, path string) bool {
	for ; ctx.Err() == nil; time.Sleep(2 * time.Millisecond) {
		if _, err := os.Stat(path); err == nil {
			return true
		}
	}
	return false
}
