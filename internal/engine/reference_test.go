package engine_test

import (
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

func reference(t testing.TB, name string) *engine.Engine {
	all := builtin.Controllers()
	return engineOf(t, all[slices.IndexFunc(all, func(c inprocess.Controller) bool { return c.Name == name })])
}

func shipped(t testing.TB, path string) []*scenario.Scenario {
	t.Helper()
	loaded, err := scenario.Load("../../scenarios/" + path)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func foos(count int) string {
	all := make([]string, count)
	for i := range all {
		all[i] = fmt.Sprintf("{apiVersion: example.com/v1alpha1, kind: Foo, metadata: {name: f%d}, spec: {deploymentName: f%[1]d, replicas: 1}}", i)
	}
	return "[" + strings.Join(all, ", ") + "]"
}

const repeats = 200

func TestOneSeedGivesOneHistory(t *testing.T) {
	for name, path := range map[string]string{"foo": "foo/lifecycle.yaml", "mailgun": "mailgun/request.yaml"} {
		judge, told := reference(t, name), shipped(t, path)[0]
		var first string
		for run := range repeats {
			result := judge.Judge(t.Context(), verdict.Job{Scenario: told, Seed: 7, SkipProbes: true, KeepHistory: true})
			wantPass(t, result)
			if told := trace(t, result.History); run == 0 {
				first = told
			} else if told != first {
				t.Fatalf("%s: run %d has another history:\n%s", name, run, cmp.Diff(first, told))
			}
		}
	}
}

func TestOneSeedGivesOneVerdictWithSeveralObjects(t *testing.T) {
	judge := reference(t, "foo")
	told := story(t, "foo", "given: "+foos(5), "- expect: {kind: Foo, count: 5, match: {status: {availableReplicas: 1}}}")
	for range repeats {
		wantPass(t, judge.Judge(t.Context(), verdict.Job{Scenario: told, Seed: 7, SkipProbes: true}))
	}
}

func TestSeedsGiveDifferentInterleavings(t *testing.T) {
	judge, told := reference(t, "foo"), shipped(t, "foo/lifecycle.yaml")[0]
	orders := map[string]bool{}
	for seed := range int64(20) {
		result := judge.Judge(t.Context(), verdict.Job{Scenario: told, Seed: seed, SkipProbes: true, KeepHistory: true})
		wantPass(t, result)
		var order strings.Builder
		for _, entry := range result.History.Entries {
			if entry.Request != nil {
				fmt.Fprint(&order, entry.Request.Verb, entry.Request.Key)
			} else if entry.Delivery != nil {
				fmt.Fprint(&order, entry.Delivery.Type, entry.Delivery.Key)
			}
		}
		orders[order.String()] = true
	}
	if len(orders) < 10 {
		t.Fatalf("20 seeds gave only %d orders", len(orders))
	}
}

func TestAMailExpectationFails(t *testing.T) {
	judge, told := reference(t, "mailgun"), shipped(t, "mailgun/request.yaml")[0]
	for says, wanted := range map[string]step.ExpectMail{
		"is 1, not 2": {Count: new(2)}, "from": {Mail: mock.Mail{From: "x@example.com"}}, "to": {Mail: mock.Mail{To: []string{"x@example.com"}}},
		"subject": {Mail: mock.Mail{Subject: "Hello"}}, "text": {Mail: mock.Mail{Text: "Goodbye"}},
	} {
		longer := *told
		longer.Steps = append(slices.Clip(told.Steps), scenario.Step{Verb: wanted})
		finding := wantFinding(t, judge.Judge(t.Context(), verdict.Job{Scenario: &longer}), verdict.Fail, scenario.CheckExpect, "mails")
		if !strings.Contains(finding.Message, says) && finding.Diff[0].Path != says {
			t.Errorf("want %q in %+v", says, finding)
		}
	}
}

func BenchmarkFooForADay(b *testing.B) {
	judge := reference(b, "foo")
	told := story(b, "foo", "- apply: "+foos(1), "- wait: 24h", "- expect: {object: deploy/f0, unchanged: true}")
	for b.Loop() {
		wantPass(b, judge.Judge(b.Context(), verdict.Job{Scenario: told}))
	}
}

func BenchmarkShippedScenarios(b *testing.B) {
	judges := map[string]*engine.Engine{"foo": reference(b, "foo"), "mailgun": reference(b, "mailgun")}
	all := shipped(b, "")
	spent := make([]time.Duration, len(all))
	for b.Loop() {
		for i, told := range all {
			began := time.Now()
			wantPass(b, judges[told.Controllers[0]].Judge(b.Context(), verdict.Job{Scenario: told}))
			spent[i] += time.Since(began)
		}
	}
	slices.Sort(spent)
	b.ReportMetric(spent[len(spent)/2].Seconds()*1000/float64(b.N), "ms/median-scenario")
}

// BenchmarkFooRun sets one explored run beside the floor: the same controller started and stopped
// on an empty fake.
func BenchmarkFooRun(b *testing.B) {
	judge, lifecycle := reference(b, "foo"), shipped(b, "foo/lifecycle.yaml")[0]
	explored := *lifecycle
	explored.Checks = []scenario.Check{scenario.CheckEffects, scenario.CheckRecovers}
	explored.Steps = slices.Insert(slices.Clone(lifecycle.Steps), 0, scenario.Step{Verb: step.Fault{Fault: scenario.Fault{Do: scenario.FaultError}}})
	for _, told := range []*scenario.Scenario{{Name: "floor", Controllers: []string{"foo"}}, &explored} {
		b.Run(map[bool]string{true: "explored", false: "floor"}[told == &explored], func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				wantPass(b, judge.Judge(b.Context(), verdict.Job{Scenario: told, SkipProbes: true}))
			}
			reportResidue(b)
		})
	}
}

// reportResidue shows what the process holds on to, which must not grow with -benchtime.
func reportResidue(b *testing.B) {
	runtime.GC()
	var memory runtime.MemStats
	runtime.ReadMemStats(&memory)
	b.ReportMetric(float64(memory.HeapAlloc)/(1<<20), "MiB-live")
	b.ReportMetric(float64(memory.Sys)/(1<<20), "MiB-peak")
	b.ReportMetric(float64(runtime.NumGoroutine()), "goroutines")
}
