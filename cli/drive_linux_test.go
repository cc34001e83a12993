package cli

import "testing"

func TestDriveEndsADaemon(t *testing.T) {
	f := newFolder(t, nil)
	f.drive(`(setsid sh -c 'echo $$ >pid.new; mv pid.new pid; exec sleep 600' &); until [ -f pid ]; do sleep 0.01; done`).exits(0)
	f.wantEnded("pid")
}
