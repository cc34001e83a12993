package executable

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/base/proc"
	"github.com/rehearse/rehearse/internal/launch/console"
)

// drainTime bounds the wait for output that only a process which escaped its group can keep open.
const drainTime = 2 * time.Second

// CommandError says that a command of the project failed, which is no mistake in its files.
type CommandError struct {
	Command []string
	Err     error
}

func (e *CommandError) Error() string {
	return fmt.Sprintf("`%s`: %v", strings.Join(e.Command, " "), e.Err)
}

func (e *CommandError) Unwrap() error { return e.Err }

// findProgram looks a bare name up in PATH, and takes any other as relative to dir.
func findProgram(dir, name string) (string, error) {
	if strings.ContainsRune(name, '/') && !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	path, err := exec.LookPath(name)
	switch {
	case errors.Is(err, exec.ErrNotFound) && strings.Contains(name, " "):
		return "", fmt.Errorf("there is no program %q in PATH; no shell splits a command, so give each word as an item", name)
	case errors.Is(err, exec.ErrNotFound):
		return "", fmt.Errorf("there is no program %q in PATH; for one in the project's folder, write ./%s", name, name)
	case errors.Is(err, os.ErrNotExist):
		return "", fmt.Errorf("%s does not exist", name)
	case err != nil:
		return "", fmt.Errorf("%s cannot be run: %w", name, errors.Unwrap(err))
	}
	return filepath.Abs(path)
}

// child is a started command whose output is being read.
type child struct {
	group   *proc.Group
	command *exec.Cmd
	pipes   []*os.File
	reading sync.WaitGroup
	// follow, if set, reads the output in place of pipes, and returns when the command is ending.
	follow func()
}

// startChild starts a command in its own group. It makes the pipes itself, as os/exec would wait
// for them to close before the rest of the group could be killed.
func startChild(command *exec.Cmd, scratch string, stdout, stderr io.Writer) (*child, error) {
	c := &child{command: command}
	for slot, sink := range map[*io.Writer]io.Writer{&command.Stdout: stdout, &command.Stderr: stderr} {
		reader, writer, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer func() { _ = writer.Close() }()
		*slot, c.pipes = writer, append(c.pipes, reader)
		c.reading.Go(func() {
			_, _ = io.Copy(sink, reader)
			_ = reader.Close()
			if lines, ok := sink.(*console.Stream); ok {
				lines.EndLine()
			}
		})
	}
	var err error
	c.group, err = proc.StartGroup(command, scratch)
	return c, err
}

func (c *child) kill() { c.group.Kill() }

func (c *child) busy() bool { return c.group.Busy() }

// wait returns once the command has ended, the rest of its group is killed and its output is read.
func (c *child) wait() error {
	if c.follow != nil {
		c.follow()
	}
	err := c.command.Wait()
	c.kill()
	for _, pipe := range c.pipes {
		_ = pipe.SetReadDeadline(time.Now().Add(drainTime))
	}
	c.reading.Wait()
	return err
}

// runTool runs a build or the like in dir, in the caller's environment. With no stdout, that
// output too is kept for the error.
func runTool(ctx context.Context, dir string, words []string, stdout io.Writer) error {
	program, err := findProgram(dir, words[0])
	if err != nil {
		return &CommandError{words, err}
	}
	command, printed := exec.Command(program, words[1:]...), &console.Output{}
	command.Dir = dir
	if stdout == nil {
		stdout = printed.Stream()
	}
	running, err := startChild(command, "", stdout, printed.Stream())
	if err != nil {
		return &CommandError{words, err}
	}
	defer context.AfterFunc(ctx, running.kill)()
	if err := running.wait(); ctx.Err() != nil {
		return &CommandError{words, ctx.Err()}
	} else if err != nil {
		return &CommandError{words, fmt.Errorf("%w%s", err, printed.Quoted())}
	}
	return nil
}
