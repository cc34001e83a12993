package compat

import (
	"os"
	"path/filepath"
	"testing"
)

// allPass runs scenarios, none of which may be skipped.
func allPass(t *testing.T, run call) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "report.json")
	run.args = append(run.args, "--json", file)
	run.exits(t, 0)
	results := decodeJSON[report](must(os.ReadFile(file))).Results
	if len(results) == 0 {
		t.Error("nothing ran")
	}
	for _, result := range results {
		if result.Verdict != "pass" {
			t.Errorf("%s: %s", result.Scenario, result.Verdict)
		}
	}
}

func TestNamesOfChecksFaultsAndControllersAreKept(t *testing.T) {
	t.Parallel()
	allPass(t, in(inputs, "run", "names.yaml"))
}

func TestTheReferenceControllersGoOnFromWhatTheyStored(t *testing.T) {
	t.Parallel()
	allPass(t, in(inputs, "run", "stored"))
	allPass(t, in(inputs, "run", "stored/foo.yaml", "--controller", "foo=foo-runtime"))
}

func TestEveryFieldOfTheFormatsIsRead(t *testing.T) {
	t.Parallel()
	in(inputs, "lint", "everything/scenario.yaml").exits(t, 0)
	in(inputs, "lint", "choices.yaml", "--config", "everything/project.yaml").with("SHOP=shop", "SHOP_PORT=9443").exits(t, 0)
}
