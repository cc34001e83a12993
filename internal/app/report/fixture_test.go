package report

import (
	"bytes"
	"flag"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func golden(t *testing.T, name, got string) {
	t.Helper()
	path := filepath.Join("testdata", name+".golden")
	if *update {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if difference := cmp.Diff(string(want), got); difference != "" {
		t.Errorf("%s differs (-want +got); if that is meant, run with -update:\n%s", path, difference)
	}
}

func render(t testing.TB, format Format, report *Report) string {
	t.Helper()
	var out bytes.Buffer
	if err := format(&out, report); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func textOf(report *Report) string {
	text := Text{Backends: len(report.Backends) > 1}
	var out string
	for _, result := range report.Results {
		out += text.Result(result)
	}
	return out + text.Summary(report)
}

// everyFormat renders a report in each format, by name.
func everyFormat(t *testing.T, report *Report) map[string]string {
	formats := map[string]string{
		"text": textOf(report), "json": render(t, JSON, report), "junit": render(t, JUnit, report), "html": render(t, HTML, report),
	}
	for _, result := range report.Results {
		formats["github"] += GitHub{}.Result(result)
	}
	return formats
}

func object(text string) *kube.Object {
	var made kube.Object
	if err := yaml.Unmarshal([]byte(text), &made); err != nil {
		panic(err)
	}
	return &made
}

func at(line int) scenario.Position {
	return scenario.Position{File: "testdata/scale.txt", Line: line, Column: 5}
}

func deployment(version, rest string) *kube.Object {
	return object(`{apiVersion: apps/v1, kind: Deployment, metadata: {name: web, uid: d, resourceVersion: "` + version +
		`", ownerReferences: [{kind: Foo, name: web, uid: f, controller: true}]}, ` + rest + `}`)
}

func write(verb string, before, after *kube.Object) *history.Request {
	return &history.Request{Verb: verb, Key: kube.KeyOf(after), Code: 200, Writes: []history.Write{{Before: before, After: after}}}
}

// offendingEntry is where scaleHistory's controller creates the Deployment.
const offendingEntry = 7

func scaleHistory() *history.History {
	foo := object(`{apiVersion: example.com/v1, kind: Foo, metadata: {name: web, uid: f, resourceVersion: "1"}, spec: {replicas: 3}}`)
	made, ready := deployment("2", "spec: {replicas: 2}"), deployment("3", "spec: {replicas: 2}, status: {readyReplicas: 2}")
	refused := &history.Request{Verb: "update", Key: kube.KeyOf(foo), Subresource: "status", Code: 500, Error: "injected", Fault: scenario.FaultError}
	mail := &mock.Receipt{Effect: true, Mail: &mock.Mail{From: "a@example.com", To: []string{"b@example.com"}, Subject: "Hello", Text: "One cluster"}}
	entries := []history.Entry{
		{Step: history.BeforeSteps, Controller: "foo", Mark: &history.Mark{Kind: history.Started}},
		{Step: history.BeforeSteps, Controller: "foo", Request: &history.Request{Verb: "watch", Key: kube.Key{Kind: "Foo"}, Resource: "foos", Code: 200}},
		{Mark: &history.Mark{Kind: history.StepBegan, Text: "apply foo/web"}},
		{Change: &history.Change{Type: watch.Added, Object: foo}},
		{Input: write("create", nil, foo)},
		{Controller: "foo", Delivery: &history.Delivery{Type: watch.Added, Key: kube.KeyOf(foo)}},
		{Change: &history.Change{Type: watch.Added, Object: made}},
		{Controller: "foo", Request: write("create", nil, made)},
		{Change: &history.Change{Type: watch.Modified, Object: ready}},
		{Controller: "foo", Call: &history.Call{Mock: "mail", Route: "send", Method: "POST", URL: "http://mail/v3/messages", Code: 200, Receipt: mail}},
		{Controller: "foo", Request: refused},
		{Controller: "foo", Request: refused},
		{Controller: "foo", Log: &history.Log{Text: "status not saved", Error: true}},
		{Step: 1, Mark: &history.Mark{Kind: history.StepBegan, Text: "expect deployment/web"}},
		{Step: history.AfterSteps, Controller: "foo", Log: &history.Log{Text: "after the steps"}},
	}
	for i := range entries {
		entries[i].At = time.Duration(i) * 5 * time.Millisecond
	}
	return &history.History{Entries: entries}
}

func result(name string, reached verdict.Verdict, findings ...verdict.Finding) verdict.Result {
	return verdict.Result{
		Scenario: name, At: at(1), Controllers: []string{"foo"}, Backend: "fake", Seed: 1, Clock: history.Virtual,
		Verdict: reached, Runs: 1, Seconds: 0.012, Findings: findings,
	}
}

func expectFailure() verdict.Result {
	failure := result("a Foo scales its Deployment", verdict.Fail, verdict.Finding{
		Check: scenario.CheckExpect, Severity: verdict.SeverityError, Message: "deployment/web does not match",
		At: at(7), Step: 1, Entry: -1, Object: &kube.Key{Group: "apps", Kind: "Deployment", Name: "web"},
		Diff: []verdict.Difference{{Path: "spec.replicas", Want: "3", Got: "2"}, {Path: "spec.paused", Want: "true"}},
	})
	failure.Tags, failure.History = []string{"update"}, scaleHistory()
	return failure
}

var noopWarning = verdict.Finding{
	Check: scenario.CheckIdempotent, Severity: verdict.SeverityWarning, Message: "foo/web was written with no change", At: at(6), Entry: -1,
}

func exploredFailure() verdict.Result {
	explored := result("a Foo is made", verdict.Fail, noopWarning, verdict.Finding{
		Check: scenario.CheckOwnership, Severity: verdict.SeverityError, Message: "deployment/web was made for a terminating owner",
		Cause: "ownership: terminating", At: at(6), Controller: "foo", Entry: offendingEntry,
		Waiver: &scenario.Waiver{Check: scenario.CheckOwnership, Kind: "Deployment", Verbs: []string{"create"}, Path: "spec.ports[0]"},
		Replay: &verdict.Replay{
			Story: []string{"foo/web deleted", "deployment/web made again"}, File: "out/it's found.yaml", Plans: 3, History: scaleHistory(),
		},
	})
	explored.Runs, explored.Seconds, explored.Exploration = 44, 1.3, &verdict.Exploration{Plans: 42, Ran: 40}
	return explored
}

func reportOf(results ...verdict.Result) *Report {
	report := &Report{Run: Run{Rehearse: "v1.0.0", Command: "run", Backends: []string{"fake"}, Seed: 1, Suite: "abc"}, Seconds: 1.5}
	for i, from := range results {
		report.Results = append(report.Results, Convert(from, Origin{
			Index: i, Timelines: true, Rerun: Shell("rehearse", "run", from.At.File, "--name", from.Scenario),
			Replay: func(file string) string { return Shell("rehearse", "run", file) },
		}))
	}
	return report
}

// sample has a result of every sort.
func sample() *Report {
	warned, skipped, stalled := result("a warning", verdict.Pass, noopWarning), result("a long wait", verdict.Skip), result("a stall", verdict.Error)
	warned.Waived = []verdict.Finding{{
		Check: scenario.CheckCleanup, Severity: verdict.SeverityError, Message: "persistentvolumeclaim/data stays",
		Waiver: &scenario.Waiver{Check: scenario.CheckCleanup, Because: "data is kept"},
	}}
	warned.Notes = []string{"rbac did not run"}
	skipped.Reason, stalled.Reason = "it needs the virtual clock", "the run stalled\nin goroutine 7"
	report := reportOf(result("a pass", verdict.Pass), warned, skipped, expectFailure(), exploredFailure(), stalled)
	report.UnusedRules = []UnusedRules{{Controller: "foo", Rules: []string{"// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=delete;patch"}}}
	return report
}
