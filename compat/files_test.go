package compat

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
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

// A name that a file may spell could still be reported, and so waived, under another.
func TestChecksAreReportedUnderTheirNames(t *testing.T) {
	t.Parallel()
	got := in(inputs, "run", "names.yaml", "--name", "each check can be waived", "--json", "-").exits(t, 0)
	reported := map[any]bool{}
	walkJSON("", decodeJSON[any]([]byte(got.stdout)), false, func(path string, value any) {
		if name, isText := value.(string); isText && strings.HasPrefix(path, ".results[].checks[].") {
			reported[name] = true
		}
	})
	for name := range strings.FieldsSeq("settles idempotent ownership cleanup rbac alive cache effects recovers repairs") {
		if !reported[name] {
			t.Errorf("the report has no outcome for the check %s: %s", name, got)
		}
	}
}

func TestTheReferenceControllersGoOnFromWhatTheyStored(t *testing.T) {
	t.Parallel()
	allPass(t, in(inputs, "run", "stored"))
	allPass(t, in(inputs, "run", "stored/foo.yaml", "--controller", "foo=foo-runtime"))
}

func TestEveryFieldOfTheFormatsIsRead(t *testing.T) {
	t.Parallel()
	// This line names fields that a Foo never had, and refusing it is a correction.
	corrected := regexp.MustCompile(`(?m)^everything/scenario.yaml:37:.* unknown field "(ratio|unset)".*\n`)
	got := in(inputs, "lint", "everything/scenario.yaml").run(t)
	if rest := corrected.ReplaceAllString(got.String(), ""); got.code != 0 && (rest == got.String() || strings.Contains(rest, "scenario.yaml")) {
		t.Errorf("want no other mistake, got %s", rest)
	}
	in(inputs, "lint", "choices.yaml", "--config", "everything/project.yaml").with("SHOP=shop", "SHOP_PORT=9443").exits(t, 0)
}
