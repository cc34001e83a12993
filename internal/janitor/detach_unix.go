//go:build unix

package janitor

import "syscall"

// detached keeps signals for the employer's process group, such as Ctrl-C, from the janitor.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }
