package proc

import (
	"fmt"
	"os"
	"os/exec"
	"slices"
	"sync"
	"time"
)

// SamplePeriod is the least time between reads of the process table, which cost more than an idle run.
const SamplePeriod = 40 * time.Millisecond

// Group is a command and all its descendants. None of them outlives this process.
type Group struct {
	// The watchdog leads the process group, so it is there before the command starts.
	watchdog watchdog

	mu   sync.Mutex
	tree *tree
	// otherGroups are the process groups that descendants have made.
	otherGroups  []int
	busy, killed bool
}

// StartGroup starts a command in a new process group. If this process dies, the group is killed and
// tempDir, if one is given, is removed.
func StartGroup(command *exec.Cmd, tempDir string) (*Group, error) {
	shell := exec.Command("/bin/sh", "-c", killScript, "rehearse-watchdog", tempDir)
	shell.Env = []string{"PATH=/usr/bin:/bin:" + os.Getenv("PATH")}
	err := joinGroup(shell, 0)
	if err != nil {
		return nil, err
	}
	g := &Group{tree: newTree(systemTable()), busy: true}
	if g.watchdog, err = startWatchdog(shell); err != nil {
		return nil, err
	}
	g.tree.group = shell.Process.Pid
	if err = joinGroup(command, g.tree.group); err == nil {
		err = command.Start()
	}
	if err != nil {
		g.Kill()
		return nil, err
	}
	return g, nil
}

// Busy reports whether one of the processes has lately used a CPU, or waited for one.
func (g *Group) Busy() bool {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.killed && time.Since(g.tree.sampled) >= SamplePeriod {
		g.sample()
	}
	return !g.killed && g.busy
}

func (g *Group) sample() {
	var others []int
	g.busy, others = g.tree.sample()
	if !slices.Equal(others, g.otherGroups) {
		g.otherGroups = others
		line := ""
		for _, id := range others {
			line += fmt.Sprintf(" -%d", id)
		}
		g.watchdog.send(line)
	}
}

// Pause stops all the processes, or lets them go on.
func (g *Group) Pause(paused bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.killed {
		return
	}
	g.sample()
	for _, id := range append(g.otherGroups, g.tree.group) {
		pauseGroup(id, paused)
	}
	// A stopped watchdog could not end the group if this process died.
	resume(g.watchdog.command.Process.Pid)
}

// Kill sends SIGKILL to all the processes. The caller must still wait for the command.
func (g *Group) Kill() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.killed {
		return
	}
	g.killed = true
	g.sample()
	for _, id := range append(g.otherGroups, g.tree.group) {
		killGroup(id)
	}
	// Until the watchdog is reaped, the system cannot give the group's id to another process.
	g.watchdog.stop()
}
