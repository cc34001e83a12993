package explore_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rehearse/rehearse/internal/base/kube"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// These tests script the judge. Those in controllers/faulty explore real controllers.

const source = `
apiVersion: rehearse/v1
kind: Scenario
name: ../a story
controller: shop
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}
  - expect: {object: configmap/a, unchanged: true, match: {metadata: {generation: 1}, data: {a: b}}}
  - expectEvent: {reason: Made}
  - expectMail: {count: 1}
`

// judge pretends that the controller answers the first step by creating a Secret and an Event. Each
// run takes a second, and each run with faults ends as its script says.
type judge struct {
	mutex  sync.Mutex
	script func(faults []scenario.Fault) verdict.Result
	// bySeed, if set, answers for the runs whose seed is pinned.
	bySeed  func(seed int64, faults []scenario.Fault) verdict.Result
	written []verdict.Finding
	faulted []*scenario.Scenario
}

func (j *judge) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	select {
	case <-ctx.Done():
		return verdict.Result{Verdict: verdict.Error, Reason: context.Cause(ctx).Error()}
	case <-time.After(time.Second - time.Millisecond):
	}
	j.mutex.Lock()
	defer j.mutex.Unlock()
	var faults []scenario.Fault
	for _, step := range job.Scenario.Steps {
		if fault, is := step.Verb.(verbs.Fault); is {
			faults = append(faults, fault.Fault)
		}
	}
	result := resultWith(j.written...)
	if j.bySeed != nil && job.Scenario.Seed != nil {
		result = j.bySeed(*job.Scenario.Seed, faults)
	} else if len(faults) > 0 {
		j.faulted = append(j.faulted, job.Scenario)
		result = j.script(faults)
	}
	result.Runs, result.History = 1, &history.History{}
	for _, kind := range []string{"Secret", "Event"} {
		request := &history.Request{Verb: "create", Key: kube.Key{Kind: kind, Name: "a"}, Code: 201, Writes: []history.Write{{}}}
		result.History.Entries = append(result.History.Entries, history.Entry{Request: request})
	}
	return result
}

func resultWith(findings ...verdict.Finding) verdict.Result {
	if len(findings) == 0 {
		return verdict.Result{Verdict: verdict.Pass}
	}
	return verdict.Result{Verdict: verdict.Fail, Findings: slices.Clone(findings)}
}

func errorOf(check scenario.Check) verdict.Finding {
	return verdict.Finding{Check: check, Severity: verdict.SeverityError, Cause: string(check), Message: "it broke", Entry: -1}
}

func always(result verdict.Result) *judge {
	return &judge{script: func([]scenario.Fault) verdict.Result { return result }}
}

func run(t *testing.T, j *judge, options explore.Options) (result verdict.Result) {
	t.Helper()
	scenarios, err := scenario.Parse("story.yaml", []byte(source))
	if err != nil {
		t.Fatal(err)
	}
	options.Parallel = 1
	synctest.Test(t, func(t *testing.T) { result = explore.Scenario(t.Context(), j, scenarios[0], options) })
	return result
}

func outcome(result verdict.Result) string {
	text := fmt.Sprintf("%s, %d of %d", result.Verdict, result.Exploration.Ran, result.Exploration.Plans)
	for _, finding := range result.Findings {
		text += ", " + string(finding.Check)
		if replay := finding.Replay; replay != nil {
			text += fmt.Sprintf(" in %d", replay.Plans)
			if replay.Unconfirmed {
				text += " unconfirmed"
			}
			if replay.Race {
				text += fmt.Sprintf(" race %d/%d", replay.Shown, replay.Reruns)
			}
		}
		for _, also := range finding.Also {
			text += " and " + also.Cause
		}
	}
	return text
}

func TestOutcomes(t *testing.T) {
	effects, recovers, cleanup := errorOf(scenario.CheckEffects), errorOf(scenario.CheckRecovers), errorOf(scenario.CheckCleanup)
	calls := 0
	once := &judge{script: func([]scenario.Fault) verdict.Result {
		if calls++; calls == 1 {
			return resultWith(effects)
		}
		return resultWith()
	}}
	leaky := always(resultWith(cleanup, effects))
	leaky.written = []verdict.Finding{cleanup}
	for name, c := range map[string]struct {
		judge   *judge
		options explore.Options
		want    string
	}{
		"nothing is found":                  {judge: always(resultWith()), want: "pass, 4 of 4"},
		"no fault fires":                    {judge: always(verdict.Result{Verdict: verdict.Fail, Unfired: true}), want: "pass, 0 of 4"},
		"the runs stall":                    {judge: always(verdict.Result{Verdict: verdict.Error}), want: "error, 0 of 4"},
		"one cause with a consequence":      {judge: always(resultWith(recovers, effects)), want: "fail, 4 of 4, effects in 4"},
		"it does not repeat":                {judge: once, want: "fail, 4 of 4, effects in 1 unconfirmed"},
		"fail fast":                         {judge: always(resultWith(effects)), options: explore.Options{FailFast: true}, want: "fail, 1 of 4, effects in 1"},
		"a short budget":                    {judge: always(resultWith()), options: explore.Options{Budget: 6 * time.Second}, want: "pass, 2 of 4"},
		"a long budget":                     {judge: always(resultWith()), options: explore.Options{Budget: 24 * time.Second}, want: "pass, 20 of 20"},
		"a budget that outlasts every plan": {judge: always(resultWith()), options: explore.Options{Budget: time.Hour}, want: "pass, 58 of 58"},
		"a known finding under fail fast": {judge: always(resultWith(effects)), want: "fail, 4 of 4, effects in 4",
			options: explore.Options{FailFast: true, Known: func(verdict.Finding) bool { return true }}},
		"a finding that needs no plan":     {judge: leaky, want: "fail, 4 of 4, effects in 4, cleanup"},
		"a scenario that fails as written": {judge: &judge{written: []verdict.Finding{errorOf(scenario.CheckExpect)}}, want: "fail, 0 of 0, expect"},
	} {
		t.Run(name, func(t *testing.T) {
			if got := outcome(run(t, c.judge, c.options)); got != c.want {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestPlansKeepOnlyWhatSurvivesAFault(t *testing.T) {
	j := always(resultWith())
	var last explore.Progress
	run(t, j, explore.Options{Progress: func(progress explore.Progress) { last = progress }})
	if want := (explore.Progress{Plans: 4, Done: 4, Ran: 4}); last != want {
		t.Errorf("the last progress is %+v, want %+v", last, want)
	}
	steps := j.faulted[0].Steps
	if len(steps) != 3 {
		t.Fatalf("want a fault, an apply and an expect, got %v", steps)
	}
	if difference := cmp.Diff(scenario.Trigger{Verb: "create", Kind: "Secret", Name: "a", Subresource: "none"}, steps[0].Verb.(verbs.Fault).When); difference != "" {
		t.Error(difference)
	}
	if expect := steps[2].Verb.(verbs.Expect); expect.Unchanged || !cmp.Equal(expect.Match, map[string]any{"data": map[string]any{"a": "b"}}) {
		t.Errorf("the expectation still counts writes: %+v", expect)
	}
}

func TestAPairOfFaultsIsFoundAndSaved(t *testing.T) {
	j := &judge{script: func(faults []scenario.Fault) verdict.Result {
		if len(faults) == 2 {
			return resultWith(errorOf(scenario.CheckEffects))
		}
		return resultWith()
	}}
	out := filepath.Join(t.TempDir(), "new")
	result := run(t, j, explore.Options{Budget: time.Minute, FailFast: true, Out: out})
	if result.Verdict != verdict.Fail {
		t.Fatal(outcome(result))
	}
	file := result.Findings[0].Replay.File
	saved, err := scenario.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	if filepath.Dir(file) != out || len(saved[0].Steps) != 3 || saved[0].Seed == nil {
		t.Errorf("%s should be in %s with two faults, an apply and a seed; it has %v", file, out, saved[0].Steps)
	}
}

func TestAReplayThatCannotBeSavedIsStillReported(t *testing.T) {
	out := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(out, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	result := run(t, always(resultWith(errorOf(scenario.CheckEffects))), explore.Options{Out: out})
	if result.Verdict != verdict.Fail || !strings.Contains(fmt.Sprint(result.Notes), "could not be saved") {
		t.Errorf("got %s, with notes %q", outcome(result), result.Notes)
	}
}
