package executable

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"

	"github.com/rehearse/rehearse/internal/base/bubble"
	"github.com/rehearse/rehearse/internal/base/proc"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/launch/bridge"
	"github.com/rehearse/rehearse/internal/launch/console"
	"github.com/rehearse/rehearse/internal/launch/gobuild"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// goProgram is the program of a controller with a go entry.
type goProgram struct {
	controller string
	source     gobuild.Source
	// Program is set by Prepare.
	gobuild.Program
}

// goSource is for an entry that has go.
func (s *source) goSource() gobuild.Source {
	dir := s.Go.Dir
	if !filepath.IsAbs(dir) {
		dir = filepath.Join(s.project.Dir, dir)
	}
	return gobuild.Source{Package: s.Go.Package, Dir: dir, Flags: s.Go.Flags}
}

// buildFromGo has the launcher build and run an entry's Go source, if it names any.
func (l *launcher) buildFromGo(entry *source) {
	if entry.Go == nil {
		return
	}
	l.program = &goProgram{controller: entry.Name, source: entry.goSource()}
	if len(l.command) == 0 {
		l.command = []string{"${" + project.BinaryVariable + "}"}
	}
}

// build does nothing for a nil program.
func (p *goProgram) build(ctx context.Context) (err error) {
	if p != nil {
		p.Program, err = gobuild.Build(ctx, p.source)
	}
	return err
}

// VirtualClock implements operator.Clockable.
func (l *launcher) VirtualClock() (can bool, whyNot string) {
	if l.program == nil || l.Prepare(context.Background()) != nil {
		return false, ""
	}
	return l.program.Unpatched == "", l.program.Unpatched
}

// clockedInstance is an instance that was launched inside a bubble.
type clockedInstance struct{ *instance }

func (c clockedInstance) Await(wait operator.Wait)  { c.bridge.Await(wait) }
func (c clockedInstance) Wakeups() operator.Wakeups { return c.bridge.Wakeups() }

// launchClocked starts an instance on the clock of the caller's bubble.
func (l *launcher) launchClocked(ctx context.Context, launched *instance, inside *bubble.Bubble) (operator.Instance, error) {
	if inside.Unfit() != "" || inside.Abandoned() {
		return nil, errors.New("the virtual clock has been given up")
	}
	launched.bubble = inside
	if err := launched.start(ctx); err != nil {
		launched.release()
		if errors.Is(err, bridge.ErrSocket) {
			launched.giveUpClock(fmt.Errorf("has no sockets for it (%w)", err))
		}
		return nil, err
	}
	return clockedInstance{launched}, nil
}

// giveUpClock has the run repeated on the real clock.
func (i *instance) giveUpClock(reason error) {
	i.bubble.GiveUp(fmt.Sprintf("controller %q, which %v", i.launcher.program.controller, reason))
}

// startChild starts a process of this instance. On the virtual clock the bridge reads its output, since
// a goroutine that waited for a pipe would keep the clock still.
func (i *instance) startChild(command *exec.Cmd, printed *console.Output) (*child, error) {
	stdout, stderr := printed.Stream(), printed.Stream()
	if i.bridge == nil {
		return startChild(command, string(i.folder), stdout, stderr)
	}
	process, err := i.bridge.Attach(command, stdout, stderr)
	if err != nil {
		return nil, err
	}
	c := &child{command: command}
	if c.group, err = proc.StartGroup(command, string(i.folder)); err != nil {
		process.Close()
		return nil, err
	}
	c.follow = func() {
		if err := process.Run(); err != nil {
			i.giveUpClock(err)
			c.kill()
		}
		stdout.EndLine()
		stderr.EndLine()
	}
	return c, nil
}
