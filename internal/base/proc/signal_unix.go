//go:build unix

package proc

import (
	"slices"
	"syscall"

	"github.com/prometheus/procfs"
)

// Terminate sends SIGTERM to the group, which its watchdog ignores.
func (g *Group) Terminate() {
	g.mu.Lock()
	defer g.mu.Unlock()
	if !g.killed {
		_ = syscall.Kill(-g.tree.group, syscall.SIGTERM)
	}
}

// KillHeirs kills the processes that have inherited a NAME=VALUE which only one command was given. That finds
// a daemon, which has left both its group and its parent. It finds none where there is no /proc.
func KillHeirs(variable string) {
	all, _ := procfs.AllProcs()
	for _, one := range all {
		if variables, _ := one.Environ(); slices.Contains(variables, variable) {
			_ = syscall.Kill(one.PID, syscall.SIGKILL)
		}
	}
}
