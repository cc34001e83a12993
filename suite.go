package rehearse

import (
	"cmp"
	"context"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/app/report"
)

// Suite is a set of scenarios and the way to run them.
type Suite struct {
	// Paths are scenario files and folders of them.
	Paths []string
	// Controllers are found by the names that scenarios use. Other names are looked up in the
	// project file above each scenario, and run as executables.
	Controllers []Controller
	// Substitute runs the controller named by a value wherever scenarios name its key.
	Substitute map[string]string
	// Tags, when set, keeps only the scenarios that have one of them.
	Tags []string
	// Backends each run every scenario, and several are compared. The default is the in-memory one.
	Backends []Backend
	// Seed decides the interleaving on the virtual clock. Zero means 1, the command's default.
	Seed int64
	// Strict makes warnings fail, and a Run or Explore in which nothing ran.
	Strict bool
	// RealClock puts every run on the real clock, for controllers that stall the virtual one.
	RealClock bool
	// Budget is how long each scenario is explored. With none, the first three tiers of plans run.
	Budget time.Duration
	// Out is the folder to which exploration writes the scenarios that fail.
	Out string
	// JSON, JUnit and HTML are the files for those reports, which are written when the suite ends.
	// A path that leads to a scenario, a manifest or another input is refused.
	JSON, JUnit, HTML string
	// Shard, such as "0/3", does one part of the work, as the command's --shard does.
	Shard string
	// Baseline is a file of known findings, which do not fail. With UpdateBaseline every finding is
	// known, and the file is written when the suite ends.
	Baseline       string
	UpdateBaseline bool
}

// Run runs each scenario under path as a subtest, on the in-memory backend.
func Run(t *testing.T, path string, controllers ...Controller) {
	t.Helper()
	Suite{Paths: []string{path}, Controllers: controllers}.Run(t)
}

// Explore plays each scenario under path with faults injected, as a subtest.
func Explore(t *testing.T, path string, controllers ...Controller) {
	t.Helper()
	Suite{Paths: []string{path}, Controllers: controllers}.Explore(t)
}

// Play runs a story written in Go against a controller, on the in-memory backend. The story runs on
// another goroutine and on the virtual clock, where it may fail the test but not start subtests.
func Play(t testing.TB, controller Controller, story func(*Session)) {
	t.Helper()
	Suite{Controllers: []Controller{controller}}.open(t).Play(t.Context(), t.Name(), story).Judge(t)
}

// Run runs each scenario as a subtest.
func (s Suite) Run(t *testing.T) {
	t.Helper()
	s.each(t, (*Runner).Run)
}

// Explore explores each scenario as a subtest.
func (s Suite) Explore(t *testing.T) {
	t.Helper()
	s.each(t, (*Runner).Explore)
}

func (s Suite) each(t *testing.T, judge func(*Runner, context.Context, Scenario) Result) {
	t.Helper()
	if len(s.Paths) == 0 {
		t.Fatal("the suite has no Paths")
	}
	runner := s.open(t)
	for _, scenario := range runner.Scenarios() {
		t.Run(scenario.Name, func(t *testing.T) {
			t.Helper()
			scenario.Rerun = rerunTest(t.Name())
			judge(runner, t.Context(), scenario).Judge(t)
		})
	}
	if notice, fails := runner.NothingRan(); fails {
		t.Error(notice)
	} else if notice != "" {
		t.Log(notice)
	}
}

func (s Suite) open(t testing.TB) *Runner {
	t.Helper()
	runner, err := s.Open(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
	})
	return runner
}

// rerunTest returns the command that runs just one subtest.
func rerunTest(name string) string {
	levels := strings.Split(name, "/")
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	folder, _ := os.Getwd() // With none, go test takes the current folder.
	return report.Shell("go", "test", cmp.Or(folder, "."), "-run", strings.Join(levels, "/"))
}
