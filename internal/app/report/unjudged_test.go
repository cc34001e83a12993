package report

import (
	"slices"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func wantIn(t *testing.T, report *Report, want map[string]string) {
	t.Helper()
	formats := everyFormat(t, report)
	for format, text := range want {
		if !strings.Contains(formats[format], text) {
			t.Errorf("%s lacks %q:\n%s", format, text, formats[format])
		}
	}
}

func TestChecksThatWereNotJudgedAreShown(t *testing.T) {
	pass := result("a pass", verdict.Pass)
	pass.Checks = []verdict.CheckOutcome{
		{Check: scenario.CheckSettles, Status: verdict.Held},
		{Check: scenario.CheckRBAC, Status: verdict.NotJudged, Reason: "no role", Routine: true},
	}
	if text := (Text{}).Result(reportOf(pass).Results[0]); strings.Count(text, "\n") != 1 {
		t.Errorf("an ordinary pass takes more than a line:\n%s", text)
	}
	wantIn(t, reportOf(pass), map[string]string{
		"json": `"status": "not judged"`, "junit": `name="check.rbac" value="not judged: no role"`, "html": "<dt>settles</dt><dd>held</dd>",
	})
	for _, check := range []scenario.Check{scenario.CheckCleanup, scenario.CheckIdempotent} {
		pass.Checks = append(pass.Checks, verdict.CheckOutcome{Check: check, Status: verdict.NotJudged, Reason: "it was stopped"})
	}
	const line = "not judged: cleanup, idempotent (it was stopped)"
	wantIn(t, reportOf(pass), map[string]string{"text": line, "junit": line, "html": "not all judged"})

	failure := expectFailure()
	failure.Unplayed = 2
	const unplayed = "2 steps were not played"
	wantIn(t, reportOf(failure), map[string]string{"text": unplayed, "junit": unplayed, "html": unplayed, "json": `"unplayed": 2`})
}

func TestShardsKeepTheGravestOutcomeOfEachCheck(t *testing.T) {
	held := verdict.CheckOutcome{Check: scenario.CheckSettles, Status: verdict.Held}
	broken := verdict.CheckOutcome{Check: scenario.CheckSettles, Status: verdict.Broken}
	other := verdict.CheckOutcome{Check: scenario.CheckRepairs, Status: verdict.Held}
	got := mergeResults(Result{Checks: []verdict.CheckOutcome{held}}, Result{Checks: []verdict.CheckOutcome{broken, other}}).Checks
	if !slices.Equal(got, []verdict.CheckOutcome{broken, other}) {
		t.Errorf("got %v", got)
	}
}

func TestACommandThatTriedNothingSaysSo(t *testing.T) {
	exploring := func(plans int) *Report {
		explored := result("a pass", verdict.Pass)
		explored.Exploration = &verdict.Exploration{Plans: plans}
		report := reportOf(explored)
		report.Command = "explore"
		return report
	}
	emptyShard := reportOf()
	emptyShard.Shard = &Shard{Index: 1, Count: 2}
	for _, c := range []struct {
		report *Report
		says   string
		strict Outcome
	}{
		{reportOf(result("a skip", verdict.Skip)), "nothing ran: every scenario was skipped", Failed},
		{emptyShard, "nothing ran: this shard is empty", Passed},
		{exploring(3), "nothing was explored", Failed},
		{exploring(0), "nothing was explored", Passed},
	} {
		wantIn(t, c.report, map[string]string{"text": c.says, "junit": c.says, "html": c.says})
		lenient := c.report.Outcome()
		c.report.Strict = true
		failsInJUnit := strings.Contains(render(t, JUnit, c.report), "<failure")
		if lenient != Passed || c.report.Outcome() != c.strict || failsInJUnit != (c.strict == Failed) {
			t.Errorf("%s: got %d, and %d when strict; the JUnit fails: %v", c.says, lenient, c.report.Outcome(), failsInJUnit)
		}
	}
}
