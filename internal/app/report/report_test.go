package report

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestFormatsArePinned(t *testing.T) {
	formats := everyFormat(t, sample())
	for _, name := range []string{"text", "junit", "github"} {
		golden(t, name, formats[name])
	}
	golden(t, "json", render(t, JSON, reportOf(result("a pass", verdict.Pass), expectFailure())))
	golden(t, "failure", Text{}.Result(Convert(expectFailure(), Origin{Rerun: "go test -run TestScenarios/scale"})))
}

func TestColorOnlyAddsEscapes(t *testing.T) {
	failure := sample().Results[3]
	colored := Text{Color: true}.Result(failure)
	if !strings.HasPrefix(colored, "\x1b[1;31mFAIL\x1b[0m") {
		t.Errorf("the label is not red: %q", colored)
	}
	for _, code := range []style{"0", bold, faint, red, green, boldRed} {
		colored = strings.ReplaceAll(colored, "\x1b["+string(code)+"m", "")
	}
	if difference := cmp.Diff(Text{}.Result(failure), colored); difference != "" {
		t.Error(difference)
	}
}

func TestStrictFailsOnAWarning(t *testing.T) {
	warned := Convert(result("warned", verdict.Pass, noopWarning), Origin{Strict: true})
	if text := (Text{}).Result(warned); warned.Verdict != verdict.Fail || !strings.Contains(text, "promise: ") {
		t.Errorf("verdict %s, and the warning is not opened:\n%s", warned.Verdict, text)
	}
	if clean := Convert(result("clean", verdict.Pass), Origin{Strict: true}); clean.Verdict != verdict.Pass {
		t.Errorf("a clean pass became %s", clean.Verdict)
	}
}

func TestOutcome(t *testing.T) {
	pass, skip, fail, stall := Result{Verdict: verdict.Pass}, Result{Verdict: verdict.Skip}, Result{Verdict: verdict.Fail}, Result{Verdict: verdict.Error}
	for want, report := range map[Outcome]*Report{
		Passed:    {Results: []Result{pass, skip}},
		Failed:    {Results: []Result{pass, fail}},
		NoVerdict: {Results: []Result{fail, stall}},
		BadInput:  {Results: []Result{fail, stall, {Verdict: verdict.Error, BadInput: true}}},
	} {
		if got := report.Outcome(); got != want {
			t.Errorf("got %d, want %d", got, want)
		}
	}
	if got := (&Report{Results: []Result{pass}, Interrupted: true}).Outcome(); got != NoVerdict {
		t.Errorf("an interrupted run has the outcome %d", got)
	}
}

func TestBackendsAreCompared(t *testing.T) {
	report := &Report{Run: Run{Backends: []string{"fake", "envtest"}}}
	add := func(index int, name, backend string, reached verdict.Verdict, state map[string]map[string]string) {
		from := result(name, reached)
		from.Backend, from.EndState = backend, state
		report.Results = append(report.Results, Convert(from, Origin{Index: index}))
	}
	type state = map[string]map[string]string
	add(0, "alike", "fake", verdict.Pass, state{"foo/web": {"spec.replicas": "1"}})
	add(1, "verdicts", "fake", verdict.Pass, nil)
	add(2, "fields", "fake", verdict.Pass, state{"foo/web": {"spec.replicas": "1", "spec.name": `"a"`}, "pod/web": {}})
	add(3, "skipped", "fake", verdict.Pass, state{"foo/web": {}})
	add(0, "alike", "envtest", verdict.Pass, state{"foo/web": {"spec.replicas": "1"}})
	add(1, "verdicts", "envtest", verdict.Fail, nil)
	add(2, "fields", "envtest", verdict.Pass, state{"foo/web": {"spec.replicas": "2", "spec.name": `"a"`, "status.ready": "true"}})
	add(3, "skipped", "envtest", verdict.Skip, nil)
	report.Disagreements = Compare(report.Results)
	golden(t, "compare", Text{Backends: true}.Summary(report))
	if page := render(t, HTML, report); !strings.Contains(page, "fail on envtest") || !strings.Contains(page, "foo/web status.ready") {
		t.Error("the page lacks the disagreements")
	}
}

func TestTimeline(t *testing.T) {
	replayed := Convert(exploredFailure(), Origin{Timelines: true}).Findings[0]
	events := replayed.Replay.Timeline
	var lines []string
	for _, event := range events {
		lines = append(lines, string(event.Lane)+": "+event.Text)
	}
	want := []string{
		"scenario: start", "controller: started", "controller: watch foos -> 200",
		"scenario: apply foo/web", "scenario: create foo/web -> 200", "controller: sees foo/web added",
		"controller: create deployment/web -> 200", "cluster: deployment/web modified", "mocks: call mail.send -> 200 (took effect)",
		"controller: update foo/web/status -> 500 injected", "controller: update foo/web/status -> 500 injected",
		"controller: status not saved", "scenario: expect deployment/web", "controller: after the steps",
	}
	if difference := cmp.Diff(want, lines); difference != "" {
		t.Fatal(difference)
	}
	if offending := events[*replayed.Event]; !slices.Contains(offending.Diff, verdict.Difference{Path: "spec.replicas", Got: "2"}) {
		t.Errorf("the finding points at %+v", offending)
	}
	if difference := cmp.Diff([]Node{{Object: "foo/web"}, {Depth: 1, Object: "deployment/web"}}, events[3].Owners); difference != "" {
		t.Error(difference)
	}
	if byChange := newTimeline(scaleHistory(), findSecrets(verdict.Result{}, Origin{}).masker()).ofEntry[offendingEntry-1]; byChange != *replayed.Event {
		t.Errorf("the write's change is event %d, and its request %d", byChange, *replayed.Event)
	}
}

func TestSourceLinesOfAWindowsFile(t *testing.T) {
	data := []byte{0xff, 0xfe}
	for _, b := range []byte("a: 1\r\nb:\r\n  c: 2\r\nd: 3\r\n") {
		data = append(data, b, 0)
	}
	place := at(2)
	place.File = filepath.Join(t.TempDir(), "utf16.yaml")
	if err := os.WriteFile(place.File, data, 0o644); err != nil {
		t.Fatal(err)
	}
	if got := sourceLines(place); !slices.Equal(got, []string{"b:", "  c: 2"}) {
		t.Errorf("got %q", got)
	}
}

func TestJSONIsReadBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "report.json")
	if err := Save(path, JSON, sample()); err != nil {
		t.Fatal(err)
	}
	read, err := Read(path)
	if err != nil {
		t.Fatal(err)
	}
	want, got := everyFormat(t, sample()), everyFormat(t, read)
	for format := range want {
		if want[format] != got[format] {
			t.Errorf("%s differs once the report is read back:\n%s", format, cmp.Diff(want[format], got[format]))
		}
	}
}

func TestReadRefuses(t *testing.T) {
	for content, want := range map[string]string{
		`{"version": 1, "results": [`:                       "not a report",
		`{"name": "package.json"}`:                          "lacks a version",
		`{"version": 2, "results": {}}`:                     "has version 2",
		`{"version": 1, "results": [{"verdict": "maybe"}]}`: `"maybe"`,
		`{"version": 1, "results": [], "shard": {}}`:        "no shard 0/0",
	} {
		path := filepath.Join(t.TempDir(), "report.json")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", content, err, want)
		}
	}
}

func TestAReportIsSavedWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "report.json")
	if err := errors.Join(os.WriteFile(path, []byte("old"), 0o644), CheckPath(path)); err != nil {
		t.Fatal(err)
	}
	err := Save(path, func(w io.Writer, _ *Report) error {
		_, _ = w.Write(make([]byte, 1<<16))
		return errors.New("disk full")
	}, sample())
	content, _ := os.ReadFile(path)
	if entries, _ := os.ReadDir(dir); err == nil || string(content) != "old" || len(entries) != 1 {
		t.Errorf("error %v, %d bytes, files %v", err, len(content), entries)
	}
	for _, unwritable := range []string{dir, filepath.Join(path, "below.json"), filepath.Join(dir, "new") + "/"} {
		if err := CheckPath(unwritable); err == nil || !strings.Contains(err.Error(), unwritable) {
			t.Errorf("%s: got %v", unwritable, err)
		}
	}
}
