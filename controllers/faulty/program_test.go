//go:build acceptance

package faulty_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/faulty"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/executable"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// programLaunchers returns one launcher of testdata/program for each place in a scenario's list of controllers.
func programLaunchers(t *testing.T) []operator.Launcher {
	here, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	p, err := project.Parse(filepath.Join(here, "rehearse.yaml"), []byte(`
apiVersion: rehearse/v1
kind: Project
controllers:
  first: {go: ./testdata/program, reconciles: [ConfigMap]}
  second: {go: ./testdata/program, reconciles: [ConfigMap]}
`))
	if err != nil {
		t.Fatal(err)
	}
	operators, err := executable.Operators(t.Context(), p, []string{"first", "second"})
	if err != nil {
		t.Fatal(err)
	}
	launchers := []operator.Launcher{operators["first"].Launcher, operators["second"].Launcher}
	for _, launcher := range launchers {
		if err := launcher.Prepare(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	return launchers
}

// asProcess keeps a controller's CRDs, roles and mocks, and has the program run it.
func asProcess(t *testing.T, controller rehearse.Controller, launcher operator.Launcher) *operator.Operator {
	op, err := inprocess.Load(controller)
	if err != nil {
		t.Fatal(err)
	}
	op.Launcher, op.Args, op.Env = launcher, []string{op.Name}, map[string]string{}
	for name := range op.Mocks {
		op.Env["MOCK_"+name] = fmt.Sprintf("${mocks.%s.url}", name)
	}
	if op.Previous != nil {
		op.Previous.Launcher, op.Previous.Args, op.Previous.Env = launcher, []string{op.Name, "previous"}, op.Env
	}
	return op
}

// Exploring a process takes too long for every fault, so each is explored in process, and the program
// plays the scenario that showed it, with shortcuts and without.
func TestEachFaultIsFoundInAGoProgram(t *testing.T) {
	launchers := programLaunchers(t)
	for _, entry := range catalogue(t) {
		if entry.Faulty == nil {
			continue
		}
		t.Run(entry.Name, func(t *testing.T) {
			t.Parallel()
			s, err := entry.Scenario(*entry.Faulty)
			if err != nil {
				t.Fatal(err)
			}
			known := entry.Finding(explored(t, entry, *entry.Faulty, explore.Options{Seed: 1, FailFast: true, Parallel: 1}))
			if known == nil {
				t.Fatal("it is not found in process")
			}
			if known.Replay != nil {
				s = known.Replay.Scenario
			}
			operators := map[string]*operator.Operator{}
			for i, controller := range append([]rehearse.Controller{*entry.Faulty}, entry.Others...) {
				operators[controller.Name] = asProcess(t, controller, launchers[i])
			}
			judge := engine.New(engine.Config{Backend: started(t, fakes.Backend()), Operators: operators})
			for _, noShortcuts := range []bool{false, true} {
				wantFoundInAProcess(t, entry, judge.Judge(t.Context(), verdict.Job{Scenario: s, Seed: 1, NoShortcuts: noShortcuts}))
			}
		})
	}
}

func wantFoundInAProcess(t *testing.T, entry faulty.Entry, result verdict.Result) {
	t.Helper()
	t.Log("as a process: ", summary(result))
	if result.Clock != history.Virtual {
		t.Errorf("the clock is %s", result.Clock)
	}
	if entry.Check == scenario.CheckCache {
		// A process's cache cannot be seen, and the result must say so.
		if !slices.ContainsFunc(result.Checks, func(c verdict.CheckOutcome) bool {
			return c.Check == entry.Check && c.Status == verdict.NotJudged && c.Reason != ""
		}) {
			t.Errorf("want cache not judged, with the reason, got %+v", result.Checks)
		}
	} else if entry.Finding(result) == nil {
		t.Errorf("want a finding of %s", entry.Check)
	}
}
