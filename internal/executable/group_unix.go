//go:build unix

package executable

import (
	"os/exec"
	"syscall"
)

// joinGroup has a command start in a process group, or with 0 lead a new one.
func joinGroup(command *exec.Cmd, id int) error {
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Setpgid, command.SysProcAttr.Pgid = true, id
	return nil
}

func killGroup(id int) {
	if id > 1 && id != syscall.Getpgrp() {
		_ = syscall.Kill(-id, syscall.SIGKILL)
	}
}
