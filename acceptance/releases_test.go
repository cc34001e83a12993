//go:build acceptance

package acceptance

import "testing"

// The project's controller is the controller-runtime one for Foos, and its previous release the client-go one.

// resumed shows that the process was stopped: one that is only cut off exits before the standby takes over.
const resumed = "replica 1: resumed"

func TestAProgramIsUpgradedAndFailsOver(t *testing.T) {
	w := clockedWorkspace(t, "releases")
	w.passesOnTheVirtualClock(4, "scenarios", "--html", "report.html")
	w.contains(w.read("report.html"), resumed)
	w.contains(w.rehearse(0, "explore", "scenarios/plain.yaml", "--only", "upgrade,kill-leader,pause-leader", "--strict").text, "9 of 9 plans ran")

	w.replace("rehearse.yaml", "      - --leader-elect\n", "")
	w.contains(w.rehearse(3, "run", "scenarios/plain.yaml").text, "has 2 replicas and no leader election")
	w.replace("rehearse.yaml", "    previous: foo-v1\n    replicas: 2\n", "")
	w.contains(w.exits(2, "rehearse", "lint", "scenarios"), "pause-leader needs a standby", "upgraded.yaml:8:5: there is no release to upgrade from")
}

func TestAProcessIsPausedOnTheRealClock(t *testing.T) {
	w := clockedWorkspace(t, "releases")
	w.passes(1, "scenarios/paused.yaml", "--clock", "real", "--strict", "--html", "report.html")
	w.contains(w.read("report.html"), resumed)
}
