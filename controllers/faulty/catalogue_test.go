package faulty_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/faulty"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func catalogue(t testing.TB) []faulty.Entry {
	t.Helper()
	entries, err := faulty.Catalogue()
	if err != nil {
		t.Fatal(err)
	}
	return entries
}

func entryNamed(t testing.TB, name string) faulty.Entry {
	t.Helper()
	entries := catalogue(t)
	return entries[slices.IndexFunc(entries, func(entry faulty.Entry) bool { return entry.Name == name })]
}

func started(t testing.TB, backend rehearse.Backend) rehearse.Backend {
	t.Helper()
	t.Cleanup(func() {
		if err := backend.Stop(); err != nil {
			t.Error(err)
		}
	})
	if err := backend.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	return backend
}

func newJudge(t testing.TB, backend rehearse.Backend, controllers ...rehearse.Controller) verdict.Judge {
	t.Helper()
	judge, err := faulty.NewJudge(backend, controllers...)
	if err != nil {
		t.Fatal(err)
	}
	return judge
}

func explored(t testing.TB, entry faulty.Entry, controller rehearse.Controller, options explore.Options) verdict.Result {
	t.Helper()
	result, err := entry.Explore(t.Context(), started(t, fakes.Backend()), controller, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Log(summary(result))
	return result
}

func summary(result verdict.Result) string {
	text := fmt.Sprintf("%s: %s %s (seed %d, %d runs, plans %+v) %v", result.Scenario, result.Verdict, result.Reason, result.Seed, result.Runs, result.Exploration, result.Notes)
	for _, finding := range result.Findings {
		text += fmt.Sprintf("\n  %s %s: %s %v", finding.Severity, finding.Check, finding.Message, finding.Diff)
		if finding.Replay != nil {
			text += "\n    " + strings.Join(finding.Replay.Story, "; ")
		}
	}
	return text
}

// failsAlike loads a saved scenario, and checks that a plain run of it shows the same finding.
func failsAlike(t *testing.T, judge verdict.Judge, finding verdict.Finding) {
	t.Helper()
	saved, err := scenario.Load(finding.Replay.File)
	if err != nil {
		t.Fatal(err)
	}
	result := judge.Judge(t.Context(), verdict.Job{Scenario: saved[0], Seed: 99})
	again := faulty.FirstError(result)
	if again == nil && len(result.Findings) > 0 {
		again = &result.Findings[0]
	}
	if again == nil || again.Cause != finding.Cause {
		t.Errorf("the saved scenario does not fail with %q, but gives %s", finding.Message, summary(result))
	}
}

func TestEachFaultIsFoundByItsCheck(t *testing.T) {
	for _, entry := range catalogue(t) {
		if entry.Faulty == nil {
			continue
		}
		t.Run(entry.Name, func(t *testing.T) {
			result := explored(t, entry, *entry.Faulty, explore.Options{Seed: 1, FailFast: true, Parallel: 1, Out: t.TempDir()})
			finding := entry.Finding(result)
			if finding == nil {
				t.Fatalf("want a finding of %s", entry.Check)
			}
			if finding.Replay == nil {
				return // It needed no plan.
			}
			if finding.Replay.Unconfirmed {
				t.Error("a rerun did not confirm it")
			}
			failsAlike(t, newJudge(t, started(t, fakes.Backend()), append(entry.Others, *entry.Faulty)...), *finding)
		})
	}
}

// The twins are left out: a shortcut does less, and so is more likely to lose a finding than to make one up.
func TestShortcutsChangeNoFinding(t *testing.T) {
	shorter := 0
	for _, entry := range catalogue(t) {
		if entry.Faulty == nil {
			continue
		}
		t.Run(entry.Name, func(t *testing.T) {
			// A controller with a race of its own may differ by chance. A wrong shortcut would differ every time.
			for range 3 {
				with := explored(t, entry, *entry.Faulty, explore.Options{Seed: 1})
				without := explored(t, entry, *entry.Faulty, explore.Options{Seed: 1, NoShortcuts: true})
				if with.Verdict == without.Verdict && slices.Equal(steadyCauses(with), steadyCauses(without)) {
					if with.Runs < without.Runs {
						shorter++
					}
					return
				}
			}
			t.Error("the findings differ")
		})
	}
	if t.Logf("%d explorations took fewer runs", shorter); shorter == 0 {
		t.Error("no shortcut was taken")
	}
}

// steadyCauses leaves out races, which an exploration may or may not meet.
func steadyCauses(result verdict.Result) (causes []string) {
	for _, finding := range result.Findings {
		if replay := finding.Replay; replay == nil || !replay.Unconfirmed && replay.Shown == replay.Reruns {
			causes = append(causes, finding.Cause)
		}
	}
	return causes
}

func TestTwinsAreClean(t *testing.T) {
	for _, entry := range catalogue(t) {
		t.Run(entry.Twin.Name, func(t *testing.T) {
			result := explored(t, entry, entry.Twin, explore.Options{Seed: 1})
			if result.Verdict != verdict.Pass {
				t.Fatal("want a pass")
			}
			if entry.Warns && slices.ContainsFunc(result.Findings, func(f verdict.Finding) bool { return f.Check == entry.Check }) {
				t.Error("want no warning")
			}
			if counted := result.Exploration; counted.Ran == 0 || counted.Ran < counted.Plans*9/10 {
				t.Errorf("only %d of %d plans ran", counted.Ran, counted.Plans)
			}
		})
	}
}

func TestTheTutorialsShortcutsAreAllFound(t *testing.T) {
	for name, stories := range map[string][]string{
		"mailgun-tutorial": {
			"mail accepted; crash before the status patch of mailguncluster/hello; restart; mail accepted again",
			"mail accepted; restore; mail accepted again",
		},
		"foo-tutorial": {
			"foo-tutorial created deployment/web for foo/web, which it knew was being deleted",
			"foo-tutorial erased a label that another writer had put on deployment/web",
		},
	} {
		t.Run(name, func(t *testing.T) {
			entry := entryNamed(t, name)
			told := summary(explored(t, entry, *entry.Faulty, explore.Options{Seed: 1}))
			for _, story := range stories {
				if !strings.Contains(told, story) {
					t.Errorf("no finding tells %q", story)
				}
			}
		})
	}
}

func BenchmarkExploreFoo(b *testing.B) {
	entry := entryNamed(b, "foo-tutorial")
	backend, runs := started(b, fakes.Backend()), 0
	for b.Loop() {
		result, err := entry.Explore(b.Context(), backend, entry.Twin, explore.Options{Seed: 1})
		if err != nil || result.Verdict != verdict.Pass {
			b.Fatal(err, summary(result))
		}
		runs += result.Runs
	}
	b.ReportMetric(float64(runs)/b.Elapsed().Seconds(), "runs/s")
}
