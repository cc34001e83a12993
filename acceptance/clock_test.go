//go:build acceptance

package acceptance

import "testing"

// clockedWorkspace builds its programs from the checkout, whose dependencies they share.
func clockedWorkspace(t *testing.T, from string) *workspace {
	t.Parallel()
	w := newWorkspace(t, from)
	w.env = append(w.env, "CHECKOUT="+checkout)
	return w
}

func TestAGoProgramOnTheVirtualClock(t *testing.T) {
	w := clockedWorkspace(t, "plain")
	w.passes(1, "scenarios/wrapped.yaml")
	w.contains(w.passes(1, "scenarios/child.yaml"), `controller "parent", which starts the process /bin/sh, so the clock used is: real`)
	w.contains(w.rehearse(1, "run", "scenarios/panic.yaml").errors(), "alive: plain panicked: as asked")
}

func TestALeaderWaitsForMonths(t *testing.T) {
	clockedWorkspace(t, "clocked").passes(2, "scenarios")
}
