//go:build !linux

package executable

import "syscall"

func privateMounts() *syscall.SysProcAttr { return nil }
