//go:build unix

package envtest

import (
	"errors"
	"os"
	"path/filepath"
	"syscall"
)

// leash ends the servers when this process ends, even by a panic or SIGKILL. envtest gives them
// process groups of their own, so nothing else would.
type leash struct {
	dir  string
	pipe *os.File
}

// wrapper runs a server beside a shell that waits for the pipe to lose its last writer. Opening the
// pipe for writing first keeps the open for reading from blocking when that has already happened.
const wrapper = `#!/bin/sh
dir=$(dirname "$0")
if [ "$1" != --help ]; then
	exec 3<>"$dir/leash" 4<"$dir/leash" 3>&-
	(trap '' TERM; read -r _ <&4; kill -KILL $$; rm -rf "$dir") >/dev/null 2>&1 &
fi
exec "$0.real" "$@"
`

func newLeash(dir string) (*leash, error) {
	path := filepath.Join(dir, "leash")
	if err := syscall.Mkfifo(path, 0o600); err != nil {
		return nil, err
	}
	pipe, err := os.OpenFile(path, os.O_RDWR, 0)
	if err != nil {
		return nil, err
	}
	return &leash{dir: dir, pipe: pipe}, nil
}

// attach returns a program that runs binary on the leash.
func (l *leash) attach(binary string) (string, error) {
	path := filepath.Join(l.dir, filepath.Base(binary))
	// A child forked while the script is open for writing would make it "text file busy".
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return path, errors.Join(os.Symlink(binary, path+".real"), os.WriteFile(path, []byte(wrapper), 0o700))
}

// pull kills the servers.
func (l *leash) pull() { _ = l.pipe.Close() }
