//go:build unix

package proc

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// detached keeps signals for this process's group, such as Ctrl-C, from a watchdog.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// joinGroup makes a command start in a process group, or with 0 lead a new one.
func joinGroup(command *exec.Cmd, id int) error {
	if command.SysProcAttr == nil {
		command.SysProcAttr = &syscall.SysProcAttr{}
	}
	command.SysProcAttr.Setpgid, command.SysProcAttr.Pgid = true, id
	return nil
}

func killGroup(id int) { signalGroup(id, syscall.SIGKILL) }

func pauseGroup(id int, paused bool) {
	if paused {
		signalGroup(id, syscall.SIGSTOP)
	} else {
		signalGroup(id, syscall.SIGCONT)
	}
}

func resume(pid int) { _ = syscall.Kill(pid, syscall.SIGCONT) }

func signalGroup(id int, signal syscall.Signal) {
	if id > 1 && id != syscall.Getpgrp() {
		_ = syscall.Kill(-id, signal)
	}
}

// Wrapper gives a watchdog to programs that a library starts, as envtest does its servers.
type Wrapper struct {
	dir  string
	pipe *os.File
}

// wrapperScript starts the watchdog and then becomes the program. It opens the pipe for writing
// first, since opening it for reading would block if Rehearse had died already.
const wrapperScript = `#!/bin/sh
dir=$(dirname "$0")
if [ "$1" != --help ]; then
	exec 3<>"$dir/watchdog" 4<"$dir/watchdog" 3>&-
	(set -- "$dir"; others=$$; ` + killScript + `) <&4 >/dev/null 2>&1 &
fi
exec "$0.real" "$@"
`

// NewWrapper keeps its files in tempDir, which the watchdogs remove.
func NewWrapper(tempDir string) (*Wrapper, error) {
	path := filepath.Join(tempDir, "watchdog")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &Wrapper{dir: tempDir, pipe: pipe}, nil
}

// Wrap returns the path to run in place of program.
func (w *Wrapper) Wrap(program string) (string, error) {
	path := filepath.Join(w.dir, filepath.Base(program))
	// A child forked while the script is open for writing would make it "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, errors.Join(os.Symlink(program, path+".real"), os.WriteFile(path, []byte(wrapperScript), 0o700))
}

// Kill has the watchdogs act now. It does not wait for them.
func (w *Wrapper) Kill() { _ = w.pipe.Close() }
