package compat

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	"golang.org/x/sys/unix"
)

func TestVariablesTurnColourOff(t *testing.T) {
	t.Parallel()
	for variable, want := range map[string]bool{"NO_COLOR=": true, "NO_COLOR=1": false, "TERM=dumb": false} {
		screen := must(os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0))
		check(unix.IoctlSetPointerInt(int(screen.Fd()), unix.TIOCSPTLCK, 0))
		terminal := must(os.OpenFile(fmt.Sprint("/dev/pts/", must(unix.IoctlGetUint32(int(screen.Fd()), unix.TIOCGPTN))), os.O_RDWR|unix.O_NOCTTY, 0))
		process := in(inputs, "run", "choices.yaml", "--name", "first").with("TERM=xterm", variable).prepare(t)
		process.Stdout = terminal
		check(process.Start())
		check(terminal.Close())
		shown, _ := io.ReadAll(screen) // A terminal ends with an error.
		check(screen.Close())
		if err := process.Wait(); err != nil || !strings.Contains(string(shown), "first") || strings.Contains(string(shown), "\x1b[") != want {
			t.Errorf("%s: want colour to be %v, got %q, %v", variable, want, shown, err)
		}
	}
}
