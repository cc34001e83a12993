package proc

import (
	"errors"
	"os/exec"
	"syscall"
)

// detached keeps the console's Ctrl-C from a watchdog.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: syscall.CREATE_NEW_PROCESS_GROUP}
}

func joinGroup(*exec.Cmd, int) error {
	return errors.New("running a controller as an executable needs Linux or macOS; on Windows, use WSL")
}

func killGroup(int)        {}
func pauseGroup(int, bool) {}
func resume(int)           {}

// Wrapper does nothing on Windows, where programs share the console and so its Ctrl-C.
type Wrapper struct{}

// NewWrapper returns a Wrapper.
func NewWrapper(string) (*Wrapper, error) { return &Wrapper{}, nil }

// Wrap returns program.
func (*Wrapper) Wrap(program string) (string, error) { return program, nil }

// Kill does nothing.
func (*Wrapper) Kill() {}
