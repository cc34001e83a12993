// Package proc leaves no process, folder or cluster behind, even when this process dies of a panic
// or of SIGKILL.
//
// The mechanism is a watchdog: a child process that reads a pipe from this one. Each line replaces
// its list of what to clean up. The system closes the pipe however this process ends, and the
// watchdog then acts on the last line. A shell is enough to kill processes and remove a folder
// ([Group], [Wrapper]). Cleanup that is written in Go runs in a copy of this program ([Cleanup]).
package proc

import (
	"fmt"
	"io"
	"os/exec"
)

// killScript is the watchdog of a process group. A line lists more to kill, and $1 is a folder to
// remove. The group that $$ leads goes last, because the watchdog is in it.
const killScript = `trap '' HUP INT TERM
while read -r line; do others=$line; done
[ -z "$others" ] || kill -s KILL -- $others
[ -z "$1" ] || rm -rf -- "$1"
kill -s KILL -- -$$`

type watchdog struct {
	command *exec.Cmd
	pipe    io.WriteCloser
}

func startWatchdog(command *exec.Cmd) (watchdog, error) {
	pipe, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return watchdog{}, fmt.Errorf("starting the process that cleans up after a crash: %w", err)
	}
	return watchdog{command, pipe}, nil
}

// send ignores failure: a watchdog that somebody has killed is no reason to stop the tests.
func (w watchdog) send(line string) { _, _ = io.WriteString(w.pipe, line+"\n") }

// stop ends the watchdog before it can clean up.
func (w watchdog) stop() {
	_ = w.command.Process.Kill()
	_ = w.command.Wait()
}
