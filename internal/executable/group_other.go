//go:build !unix

package executable

import (
	"errors"
	"os/exec"
)

func joinGroup(*exec.Cmd, int) error {
	return errors.New("running a controller as an executable needs Linux or macOS; on Windows, use WSL")
}

func killGroup(int) {}
