package baseline

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func finding(cause string, replay *report.Replay, also ...report.Finding) report.Finding {
	return report.Finding{Check: scenario.CheckOwnership, Severity: verdict.SeverityError, Cause: cause, Message: "about " + cause, Replay: replay, Also: also}
}

func explored(findings ...report.Finding) report.Result {
	result := report.Result{
		Scenario: "s", Controllers: []string{"c"}, Backend: "fake", Verdict: verdict.Pass, Findings: findings,
		Exploration: &verdict.Exploration{Plans: 3, Ran: 3}, Checks: []verdict.CheckOutcome{{Check: scenario.CheckOwnership, Status: verdict.Held}},
	}
	if len(findings) > 0 {
		result.Verdict = verdict.Fail
	}
	return result
}

// update records results in a file, and returns it as read again.
func update(t *testing.T, path string, results ...report.Result) *Baseline {
	t.Helper()
	b, err := Open(path, Options{Update: true})
	must(t, err)
	for _, result := range results {
		b.Apply(result)
	}
	_, _, err = b.Update()
	must(t, err)
	b, err = Open(path, Options{})
	must(t, err)
	return b
}

func fresh(t *testing.T) string { return filepath.Join(t.TempDir(), "known.yaml") }

func TestOnlyWhatTheFileHasIsKnown(t *testing.T) {
	steady, warning := &report.Replay{}, finding("w", nil)
	warning.Severity = verdict.SeverityWarning
	b := update(t, fresh(t), explored(finding("a", steady, finding("b", nil))))
	b.entries = append(b.entries, entryOf(explored(), warning))
	elsewhere, substitute := explored(finding("a", steady)), explored(finding("a", steady))
	elsewhere.Scenario, substitute.Controllers = "other", []string{"other"}
	for name, c := range map[string]struct {
		result report.Result
		want   verdict.Verdict
	}{
		"known":                  {explored(finding("b", steady, finding("a", nil))), verdict.Pass},
		"found to be a race":     {explored(finding("a"+verdict.RaceSuffix, &report.Replay{Race: true})), verdict.Pass},
		"a new one beside it":    {explored(finding("a", steady), finding("c", steady)), verdict.Fail},
		"a new one in its Also":  {explored(finding("a", steady, finding("c", nil))), verdict.Fail},
		"a warning now an error": {explored(finding("w", nil)), verdict.Fail},
		"another scenario":       {elsewhere, verdict.Fail},
		"another controller":     {substitute, verdict.Fail},
	} {
		if got := b.Apply(c.result).Verdict; got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestAnEntryIsMendedOnlyWhereItCouldHaveShown(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*report.Result)
		mended string
	}{
		"complete":         {func(*report.Result) {}, "explored plain"},
		"only run":         {func(r *report.Result) { r.Exploration = nil }, "plain"},
		"filtered":         {func(r *report.Result) { r.Filter = "--only calls" }, "plain"},
		"out of time":      {func(r *report.Result) { r.Coverage = []verdict.Coverage{{Tried: 1, Plans: 3}} }, "plain"},
		"waived":           {func(r *report.Result) { r.Waived = []report.Finding{finding("plain", nil)} }, "explored"},
		"another backend":  {func(r *report.Result) { r.Backend = "kind" }, ""},
		"another scenario": {func(r *report.Result) { r.Scenario = "other" }, ""},
		"skipped":          {func(r *report.Result) { r.Verdict = verdict.Skip }, ""},
		"no verdict":       {func(r *report.Result) { r.Verdict = verdict.Error }, ""},
		"stopped":          {func(r *report.Result) { r.Verdict, r.Unplayed = verdict.Fail, 1 }, ""},
		"not judged":       {func(r *report.Result) { r.Checks[0].Status = verdict.NotJudged }, ""},
	} {
		path := fresh(t)
		b := update(t, path, explored(finding("plain", nil), finding("explored", &report.Replay{}), finding("race", &report.Replay{Race: true})))
		clean := explored()
		c.change(&clean)
		var mended []string
		for _, entry := range b.Apply(clean).Mended {
			mended = append(mended, entry.Cause)
		}
		kept := update(t, path, clean).entries
		if strings.Join(mended, " ") != c.mended || len(kept) != 3-len(mended) || slices.ContainsFunc(kept, func(e entry) bool { return slices.Contains(mended, e.Cause) }) {
			t.Errorf("%s: mended %q, and kept %v", name, mended, kept)
		}
	}
}

func TestShardsMendAnEntryOnlyTogether(t *testing.T) {
	b := update(t, fresh(t), explored(finding("a", &report.Replay{}), finding("b", &report.Replay{})))
	b.options.Sharded = true
	var parts []report.Part
	for i, result := range []report.Result{explored(), explored(finding("a", &report.Replay{}))} {
		if result = b.Apply(result); result.Mended != nil {
			t.Errorf("shard %d mends %v", i, result.Mended)
		}
		parts = append(parts, report.Part{Report: &report.Report{Shard: &report.Shard{Index: i, Count: 2}, Results: []report.Result{result}}})
	}
	merged, err := report.Merge(parts)
	must(t, err)
	if got := merged.Results[0]; len(got.Mended) != 1 || got.Mended[0].Cause != "b" || len(got.Known) != 1 || got.Verdict != verdict.Pass {
		t.Errorf("got %+v", got)
	}
}

func TestAnUpdateKeepsReasons(t *testing.T) {
	path := fresh(t)
	update(t, path, explored(finding("b", nil)))
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, append(text, "    because: it is harmless\n"...), 0o600))
	if got := update(t, path, explored(finding("b", nil), finding("a", nil))).entries; len(got) != 2 || got[1].Because != "it is harmless" {
		t.Errorf("got %v", got)
	}
}

type judgeFunc func(verdict.Job) verdict.Result

func (f judgeFunc) Judge(_ context.Context, job verdict.Job) verdict.Result { return f(job) }

// A failed exploration tells of its end only in notes, so this holds cutShort to their wording.
func TestAKnownFindingDoesNotHideAnExplorationsEarlyEnd(t *testing.T) {
	scenarios, err := scenario.Parse("s.yaml", []byte("{apiVersion: rehearse/v1, kind: Scenario, name: s, controller: c, steps: [{apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}}]}"))
	must(t, err)
	made := &history.Request{Verb: "create", Key: kube.Key{Kind: "Secret", Name: "a"}, Code: 201, Writes: []history.Write{{}}}
	for name, c := range map[string]struct {
		check scenario.Check
		// stalls picks the jobs that get no verdict.
		stalls func(verdict.Job) bool
		want   verdict.Verdict
	}{
		"complete":     {scenario.CheckRBAC, func(verdict.Job) bool { return false }, verdict.Pass},
		"not explored": {scenario.CheckAlive, func(verdict.Job) bool { return false }, verdict.Error},
		"no plans":     {scenario.CheckRBAC, func(job verdict.Job) bool { return job.KeepHistory }, verdict.Error},
		"plans stall":  {scenario.CheckRBAC, func(job verdict.Job) bool { return len(job.Scenario.Steps) > 1 && !job.KeepHistory }, verdict.Error},
	} {
		result := explore.Scenario(t.Context(), judgeFunc(func(job verdict.Job) verdict.Result {
			if c.stalls(job) {
				return verdict.Result{Verdict: verdict.Error, Reason: "it stalled"}
			}
			return verdict.Result{
				Verdict: verdict.Fail, History: &history.History{Entries: []history.Entry{{Request: made}}},
				Findings: []verdict.Finding{{Check: c.check, Severity: verdict.SeverityError, Cause: "known", Entry: -1}},
			}
		}), scenarios[0], explore.Options{})
		b, err := Open(fresh(t), Options{Update: true})
		must(t, err)
		if got := b.Apply(report.Convert(result, report.Origin{})); got.Verdict != c.want {
			t.Errorf("%s: got %s, with the notes %q", name, got.Verdict, got.Notes)
		}
	}
}
