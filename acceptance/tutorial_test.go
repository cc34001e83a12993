//go:build acceptance

package acceptance

import (
	"slices"
	"strings"
	"testing"
)

// tutorial follows docs/tutorial.md as far as its first scenario, for the unmodified sample-controller.
func tutorial(t testing.TB) *workspace {
	w := newWorkspace(t, "")
	w.do("sh", "-ec", w.blocks("tutorial.md", "sh")[1])
	files := w.blocks("tutorial.md", "yaml")
	for i, name := range []string{"rehearse.yaml", "scenarios/lifecycle.yaml", "role.yaml"} {
		w.write(name, files[i])
	}
	return w
}

// withADaysWait saves the tutorial's scenario with the wait that it suggests, and returns the file.
func withADaysWait(w *workspace) string {
	w.write("day.yaml", w.read("scenarios/lifecycle.yaml"))
	w.replace("day.yaml", "  - patch:", "  - wait: 24h\n  - patch:")
	return "day.yaml"
}

// printsAsShown runs the command of one of the tutorial's console blocks, and looks for its other lines.
func printsAsShown(w *workspace, block, code int) report {
	w.Helper()
	lines := strings.Split(strings.TrimSpace(w.blocks("tutorial.md", "console")[block]), "\n")
	r := w.rehearse(code, strings.Fields(lines[0])[2:]...)
	for _, line := range lines[1:] {
		w.contains(r.text, strings.TrimSpace(line))
	}
	return r
}

func TestTheTutorialAndItsFindingsOnEnvtest(t *testing.T) {
	t.Parallel()
	w := tutorial(t)
	printsAsShown(w, 0, 0)
	w.passesOnTheVirtualClock(1, withADaysWait(w))

	w.write("rehearse.yaml", w.read("rehearse.yaml")+"    rbac: [role.yaml]\n")
	printsAsShown(w, 1, 1)
	w.replace("role.yaml", "[foos/status]", "[foos/status, foos/finalizers]")

	explored := printsAsShown(w, 2, 1)
	var checks []string
	for _, finding := range explored.Results[0].Findings {
		checks = append(checks, finding.Severity+" "+finding.Check)
		if finding.Replay != nil {
			w.contains(w.rehearse(1, "run", finding.Replay.File, "--backend", "envtest", "--strict").text, finding.Message)
		}
	}
	slices.Sort(checks)
	if want := []string{"error converges", "error ownership", "warning idempotent", "warning ownership", "warning repairs", "warning settles"}; !slices.Equal(checks, want) {
		t.Errorf("want %q:\n%s", want, explored.text)
	}
}
