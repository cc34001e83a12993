package rehearse_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// inFolder moves the test to a folder whose s.yaml has a scenario for each name. "wrong" fails.
func inFolder(t *testing.T, names ...string) rehearse.Suite {
	t.Chdir(t.TempDir())
	var text string
	for _, name := range names {
		text += "---\napiVersion: rehearse/v1\nkind: Scenario\nname: " + name + "\ncontroller: foo\nsteps:\n- apply: " + web + "\n"
		if name == "wrong" {
			text += "- expectGone: foo/web\n"
		}
	}
	must(t, os.WriteFile("s.yaml", []byte(text), 0o600))
	return rehearse.Suite{Paths: []string{"s.yaml"}, Controllers: []rehearse.Controller{builtin.Foo()}}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// use opens a suite, calls each for every scenario, closes it, and returns its JSON report.
func use(t *testing.T, suite rehearse.Suite, each func(*rehearse.Runner, rehearse.Scenario)) *report.Report {
	t.Helper()
	suite.JSON = "r.json"
	runner, err := suite.Open(t.Context())
	must(t, err)
	for _, scenario := range runner.Scenarios() {
		each(runner, scenario)
	}
	must(t, runner.Close())
	read, err := report.Read(suite.JSON)
	must(t, err)
	return read
}

func verdicts(of *report.Report) string {
	var all []string
	for _, result := range of.Results {
		all = append(all, fmt.Sprintf("%s: %s", result.Scenario, result.Verdict))
	}
	return strings.Join(all, ", ")
}

func TestTheShardsOfASuiteMergeIntoTheWhole(t *testing.T) {
	t.Setenv("JOB_COMPLETION_INDEX", "")
	suite := inFolder(t, "a", "wrong", "c")
	suite.JUnit, suite.HTML = "out/r.xml", "out/r.html"
	var parts []report.Part
	for shard, want := range []string{"a: pass, c: pass", "wrong: fail"} {
		suite.Shard = fmt.Sprintf("%d/2", shard)
		part := use(t, suite, func(r *rehearse.Runner, s rehearse.Scenario) {
			if result := r.Run(t.Context(), s); (result.Verdict == rehearse.Skip) == strings.Contains(want, s.Name+":") {
				t.Errorf("in shard %d, %s gave %s", shard, s.Name, result.Verdict)
			}
		})
		if got := verdicts(part); got != want {
			t.Errorf("shard %d has %s", shard, got)
		}
		parts = append(parts, report.Part{Report: part})
	}
	merged, err := report.Merge(parts)
	must(t, err)
	if got := verdicts(merged); got != "a: pass, wrong: fail, c: pass" {
		t.Errorf("merged: %s", got)
	}
	for file, want := range map[string]string{suite.JUnit: `failures="1"`, suite.HTML: "create deployment/web"} {
		if text, _ := os.ReadFile(file); !strings.Contains(string(text), want) {
			t.Errorf("%s lacks %s", file, want)
		}
	}
}

func TestOneReportKeepsRunsExplorationsAndStoriesApart(t *testing.T) {
	suite := inFolder(t, "a")
	suite.Budget = 1
	all := use(t, suite, func(r *rehearse.Runner, s rehearse.Scenario) {
		r.Play(t.Context(), "in Go", func(s *rehearse.Session) { s.Apply(web); s.ExpectGone("foo/web") })
		r.Explore(t.Context(), s)
		r.Run(t.Context(), s)
		r.Run(t.Context(), s)
	})
	if got := verdicts(all); got != "a: pass, a (explored): pass, in Go: fail" || all.Disagreements != nil {
		t.Errorf("got %s and %v", got, all.Disagreements)
	}
}

func TestASuitesReportNeverReplacesAnInput(t *testing.T) {
	suite := inFolder(t, "a")
	must(t, os.Symlink("s.yaml", "link"))
	must(t, os.WriteFile("crd.json", []byte(`{"apiVersion": "v1"}`), 0o600))
	for files, want := range map[[2]string]string{
		{"s.yaml", ""}: "Suite.JSON takes the file", {"", "link"}: "is an input", {"crd.json", ""}: "is an input", {"r", "./r"}: "the same file",
	} {
		suite.JSON, suite.HTML = files[0], files[1]
		if _, err := suite.Open(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", files, err, want)
		}
	}
}

func TestASuitesBaselineKnowsItsFindings(t *testing.T) {
	suite := inFolder(t, "a", "wrong")
	suite.Baseline = "known.yaml"
	if _, err := suite.Open(t.Context()); err == nil || !strings.Contains(err.Error(), "Suite.UpdateBaseline writes it") {
		t.Errorf("with no file: %v", err)
	}
	for _, suite.UpdateBaseline = range []bool{true, false} {
		var known []rehearse.Finding
		all := use(t, suite, func(runner *rehearse.Runner, s rehearse.Scenario) {
			known = append(known, runner.Run(t.Context(), s).Known...)
		})
		// The known finding ends its run.
		if got := verdicts(all); got != "a: pass, wrong: error" || len(known) != 1 || known[0].Check != "expect" {
			t.Errorf("got %s, with %v known", got, known)
		}
	}
}

func TestEachGinkgoProcessHasItsOwnReport(t *testing.T) {
	defer func(args []string) { os.Args = args }(os.Args)
	os.Args = append(slices.Clip(os.Args), "--ginkgo.parallel.process=2")
	suite := inFolder(t, "a")
	suite.JUnit = "r.xml"
	must(t, open(t, suite).Close())
	if !report.IsReport("r-2.xml") || report.IsReport("r.xml") {
		t.Error("want only r-2.xml")
	}
}

// labelling is a backend that, unlike the fake, adds a label to every Foo.
type labelling struct{ rehearse.Backend }

func (labelling) Name() string { return "labelling" }

func (l labelling) Open(ctx context.Context, setup backend.Setup) (backend.World, error) {
	notify := setup.OnChange
	setup.OnChange = func(change kube.Change) {
		if change.Object.GetKind() == "Foo" {
			change.Object = change.Object.DeepCopy()
			change.Object.SetLabels(map[string]string{"added": "here"})
		}
		notify(change)
	}
	return l.Backend.Open(ctx, setup)
}

func TestASuiteComparesEndStates(t *testing.T) {
	suite := inFolder(t, "a")
	suite.Backends = []rehearse.Backend{fakes.Backend(), labelling{fakes.Backend()}}
	all := use(t, suite, func(r *rehearse.Runner, s rehearse.Scenario) {
		result := r.Run(t.Context(), s)
		if result.Verdict != rehearse.Pass || len(result.Differences) != 1 || !strings.Contains(result.Differences[0].Values["labelling"], "here") ||
			!strings.Contains(result.Report, "end states differ") {
			t.Errorf("got %+v", result)
		}
	})
	if len(all.Disagreements) != 1 {
		t.Errorf("the report has %+v", all.Disagreements)
	}
}
