package executable

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// guardScript leads a process group and ends it when its input closes, which happens however
// Rehearse dies. Each line of input lists the groups that members have since broken away into.
const guardScript = `trap '' HUP INT TERM
while read -r line; do others=$line; done
[ -z "$others" ] || kill -s KILL -- $others
[ -z "$1" ] || rm -rf -- "$1"
kill -s KILL 0`

// surveyPeriod spaces out looks at the process table, which would else cost more than idle runs do.
const surveyPeriod = 40 * time.Millisecond

// group is a command with all that it starts, none of which outlives Rehearse.
type group struct {
	guard    *exec.Cmd
	lifeline io.WriteCloser

	mu        sync.Mutex
	family    *family
	breakaway []int
	wasBusy   bool
	ended     bool
}

// startGroup starts a command in a process group of its own. Should Rehearse die, the scratch
// folder, if any, is removed too.
func startGroup(command *exec.Cmd, scratch string) (*group, error) {
	g := &group{guard: exec.Command("/bin/sh", "-c", guardScript, "rehearse-guard", scratch), family: newFamily(), wasBusy: true}
	g.guard.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	err := joinGroup(g.guard, 0)
	if err != nil {
		return nil, err
	}
	if g.lifeline, err = g.guard.StdinPipe(); err != nil {
		return nil, err
	}
	if err := g.guard.Start(); err != nil {
		return nil, err
	}
	g.family.group = g.guard.Process.Pid
	if err = joinGroup(command, g.family.group); err == nil {
		err = command.Start()
	}
	if err != nil {
		g.kill()
		return nil, err
	}
	return g, nil
}

// busy reports whether a member has computed, or waited for a processor, lately.
func (g *group) busy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.ended && time.Since(g.family.surveyed) >= surveyPeriod {
		g.survey()
	}
	return !g.ended && g.wasBusy
}

func (g *group) survey() {
	var breakaway []int
	g.wasBusy, breakaway = g.family.survey()
	if !slices.Equal(breakaway, g.breakaway) {
		g.breakaway = breakaway
		line := ""
		for _, id := range breakaway {
			line += fmt.Sprintf(" -%d", id)
		}
		_, _ = fmt.Fprintln(g.lifeline, line)
	}
}

// kill ends every member. The command is still to be waited for.
func (g *group) kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.ended {
		return
	}
	g.ended = true
	g.survey()
	// The guard is reaped last, so that the group's number cannot pass to a stranger meanwhile.
	for _, id := range append(g.breakaway, g.family.group) {
		killGroup(id)
	}
	_ = g.guard.Wait()
}
