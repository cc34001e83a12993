//go:build acceptance

package acceptance

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAnotherModuleBuildsTheCommandAroundItsController(t *testing.T) {
	t.Parallel()
	w := newWorkspace(t, "library")
	w.asModule("example.com/expirer")
	w.do("go", "mod", "edit", "-require", module+"@v0.0.0", "-replace", module+"="+checkout)
	w.do("go", "build", "./cmd/try-expirer")

	text := w.do("./try-expirer", "explore", "scenarios", "--html", "report.html", "--json", "report.json")
	var explored report
	w.must(json.Unmarshal([]byte(w.read("report.json")), &explored))
	if result := explored.Results[0]; result.Verdict != "pass" || result.Clock != "virtual" || result.Runs < 5 {
		t.Fatalf("want many runs on the virtual clock, got %+v:\n%s", result, text)
	}
	w.contains(w.read("report.html"), "expiry", "delete configmap/note")

	w.contains(w.do("./try-expirer", "version"), "try-expirer (devel), built with rehearse ")
	w.contains(w.do("./try-expirer", "run", "--help"), "try-expirer run PATH...", "try-expirer run scenarios")
	w.contains(w.exits(2, "./try-expirer", "run"), "try-expirer: name at least one", "'try-expirer run --help'")

	w.replace("scenarios/expiry.yaml", "wait: 23h", "wait: 25h")
	_, rerun, _ := strings.Cut(w.exits(1, "./try-expirer", "run", "scenarios"), "rerun: ")
	rerun, _, _ = strings.Cut(rerun, "\n")
	w.contains(rerun, "./try-expirer run scenarios/expiry.yaml")
	w.contains(w.exits(1, "sh", "-c", rerun), "0 passed, 1 failed")
}
