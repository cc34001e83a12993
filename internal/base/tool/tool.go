// Package tool runs the programs that backends rely on, such as go and docker.
package tool

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"
)

// Command prepares a program that is interrupted when ctx ends, so that it can end its own children.
func Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	command := exec.CommandContext(ctx, name, args...)
	command.Cancel = func() error { return command.Process.Signal(os.Interrupt) }
	command.WaitDelay = 10 * time.Second
	return command
}

// Output runs a command and returns what it printed, trimmed. The error has its last complaints.
func Output(command *exec.Cmd) (string, error) {
	var stdout, stderr bytes.Buffer
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); err != nil {
		return "", fmt.Errorf("%s: %w%s", filepath.Base(command.Args[0]), err, LastLines(stderr.String()))
	}
	return strings.TrimSpace(stdout.String()), nil
}

// Run is Output for a program that needs no folder, variables or input.
func Run(ctx context.Context, name string, args ...string) (string, error) {
	return Output(Command(ctx, name, args...))
}

// LastLines formats the end of a program's output to follow an error message.
func LastLines(output string) string {
	const most = 15
	if output = strings.TrimSpace(output); output == "" {
		return ""
	}
	lines := strings.Split(output, "\n")
	return "\n  " + strings.Join(lines[max(0, len(lines)-most):], "\n  ")
}

// Announce says that slow work begins, and again every half minute until done is called.
func Announce(progress io.Writer, work string) (done func()) {
	_, _ = fmt.Fprintln(progress, work)
	began, stop, stopped := time.Now(), make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(30 * time.Second); ; {
			select {
			case <-tick:
				_, _ = fmt.Fprintf(progress, "  still at it after %s\n", time.Since(began).Round(time.Second))
			case <-stop:
				return
			}
		}
	}()
	return func() { close(stop); <-stopped }
}
