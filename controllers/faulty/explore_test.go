package faulty_test

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/controllers/faulty"
	"github.com/rehearse/rehearse/fakes"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// planLister plays the runs that plans are made from, and only writes down the plans.
type planLister struct {
	engine  verdict.Judge
	written *scenario.Scenario
	t       *testing.T
	mutex   sync.Mutex
	plans   []string
}

func (l *planLister) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	if job.KeepHistory || job.Scenario == l.written {
		return l.engine.Judge(ctx, job)
	}
	text, err := scenario.Marshal(job.Scenario)
	if err == nil {
		_, err = scenario.Parse("plan.yaml", text)
	}
	if err != nil {
		l.t.Errorf("a plan is no ordinary scenario: %v\n%s", err, text)
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.plans = append(l.plans, string(text))
	return verdict.Result{Verdict: verdict.Pass, Runs: 1}
}

func TestShardsShareOutThePlans(t *testing.T) {
	entry := entryNamed(t, "needy-finalizer")
	judge := newJudge(t, started(t, fakes.Backend()), entry.Twin)
	s, err := entry.Scenario(entry.Twin)
	if err != nil {
		t.Fatal(err)
	}
	plansOf := func(shard explore.Shard) []string {
		lister := &planLister{engine: judge, written: s, t: t}
		result := explore.Scenario(t.Context(), lister, s, explore.Options{Seed: 1, Parallel: 1, Shard: shard, NoShortcuts: true})
		if counted := result.Exploration.Plans; counted == 0 || counted != len(lister.plans) {
			t.Errorf("shard %v counts %d plans and tried %d", shard, counted, len(lister.plans))
		}
		short := explore.Scenario(t.Context(), &planLister{engine: judge, written: s, t: t}, s, explore.Options{Seed: 1, Shard: shard})
		if *short.Exploration != *result.Exploration || (short.Coverage == nil) != (result.Coverage == nil) {
			t.Errorf("shard %v counts %v with shortcuts, and %v without", shard, *short.Exploration, *result.Exploration)
		}
		return lister.plans
	}
	all := plansOf(explore.Shard{})
	if difference := cmp.Diff(all, plansOf(explore.Shard{})); difference != "" {
		t.Errorf("the plans differ from one exploration to the next:\n%s", difference)
	}
	var shared []string
	for index := range 3 {
		shared = append(shared, plansOf(explore.Shard{Index: index, Count: 3})...)
	}
	slices.Sort(shared)
	slices.Sort(all)
	if difference := cmp.Diff(slices.Compact(all), shared); difference != "" {
		t.Errorf("the shards do not hold each plan once:\n%s", difference)
	}
}

func TestOneCommandTellsTheMailgunControllersApart(t *testing.T) {
	scenarios, err := scenario.Load("two-mails.yaml")
	if err != nil {
		t.Fatal(err)
	}
	judge := newJudge(t, started(t, fakes.Backend()), builtin.Controllers()...)
	for i, want := range []verdict.Verdict{verdict.Fail, verdict.Pass} {
		if result := explore.Scenario(t.Context(), judge, scenarios[i], explore.Options{}); result.Verdict != want {
			t.Errorf("want a %s: %s", want, summary(result))
		}
	}
}

func TestAFindingIsShrunkAndMerged(t *testing.T) {
	entry := entryNamed(t, "mailgun-tutorial")
	s, err := entry.Scenario(*entry.Faulty)
	if err != nil {
		t.Fatal(err)
	}
	padding, err := scenario.Parse("padding.yaml", []byte(`
apiVersion: rehearse/v1
kind: Scenario
name: padding
controller: mailgun-tutorial
steps:
  - apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: unrelated}}
  - delete: configmap/unrelated
`))
	if err != nil {
		t.Fatal(err)
	}
	s.Steps = slices.Concat(padding[0].Steps, s.Steps, padding[0].Steps)
	judge := newJudge(t, started(t, fakes.Backend()), *entry.Faulty)
	result := explore.Scenario(t.Context(), judge, s, explore.Options{})
	replay := faulty.FirstError(result).Replay
	if steps := replay.Scenario.Steps; len(steps) != 2 || !scenario.Is[verbs.Fault](steps[0]) || !scenario.Is[verbs.Apply](steps[1]) {
		t.Errorf("want one fault and one apply, got %v", steps)
	}
	if replay.Plans < 3 {
		t.Errorf("a crash, a refusal and a lost reply each send a second mail, but %d plans were merged", replay.Plans)
	}
}

func TestScriptedRefusalsRaiseNoAlarm(t *testing.T) {
	entry := entryNamed(t, "mailgun-tutorial")
	judge := newJudge(t, started(t, fakes.Backend()), entry.Twin)
	for name, c := range map[string]struct {
		status int
		then   []scenario.Step
	}{
		"a refusal that a retry would not get": {status: http.StatusBadRequest},
		"a fault that fires while an expectation waits": {status: http.StatusTooManyRequests, then: []scenario.Step{
			{Verb: verbs.ExpectMail{}, Within: new(2 * time.Minute)},
		}},
	} {
		t.Run(name, func(t *testing.T) {
			s, err := entry.Scenario(entry.Twin)
			if err != nil {
				t.Fatal(err)
			}
			script := scenario.Step{Verb: verbs.Mock{Name: "mail", Route: "send", Replies: []scenario.Reply{{Status: c.status}, {}}}}
			s.Steps = append([]scenario.Step{script, s.Steps[0]}, c.then...)
			if result := explore.Scenario(t.Context(), judge, s, explore.Options{Seed: 1}); result.Verdict != verdict.Pass {
				t.Error(summary(result))
			}
		})
	}
}

// leakAfterWaits adds an error of its own to each run that ends with a wait.
type leakAfterWaits struct{ engine verdict.Judge }

func (l leakAfterWaits) Judge(ctx context.Context, job verdict.Job) verdict.Result {
	job.KeepHistory = true
	result := l.engine.Judge(ctx, job)
	if steps := job.Scenario.Steps; scenario.Is[verbs.Wait](steps[len(steps)-1]) {
		leak := verdict.Finding{Check: scenario.CheckCleanup, Severity: verdict.SeverityError, Cause: "leak", Step: -1, Entry: -1}
		result.Verdict, result.Findings = verdict.Fail, append(result.Findings, leak)
	}
	return result
}

func TestAnotherErrorInAFurtherRunHidesNoWarning(t *testing.T) {
	entry := entryNamed(t, "trusted-checksum")
	s, err := entry.Scenario(*entry.Faulty)
	if err != nil {
		t.Fatal(err)
	}
	judge := leakAfterWaits{newJudge(t, started(t, fakes.Backend()), *entry.Faulty)}
	result := explore.Scenario(t.Context(), judge, s, explore.Options{Seed: 1, Only: []string{"edit-child"}})
	if found := result.Findings; len(found) != 2 || found[0].Check != scenario.CheckCleanup || found[1].Check != scenario.CheckRepairs {
		t.Error(summary(result))
	}
}
