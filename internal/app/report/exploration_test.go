package report

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

func budgeted() verdict.Result {
	cut := result("cut", verdict.Pass)
	cut.Exploration, cut.Coverage = &verdict.Exploration{Plans: 327, Ran: 50}, []verdict.Coverage{
		{By: "all", Tried: 55, Plans: 327}, {By: "tier", Name: "calls", Tried: 30, Plans: 200},
		{By: "tier", Name: "watches", Tried: 25, Plans: 127}, {By: "step", Name: "1", Tried: 55, Plans: 327},
	}
	return cut
}

func wantInEach(t *testing.T, report *Report, want string, formats ...string) {
	t.Helper()
	all := everyFormat(t, report)
	for _, format := range formats {
		if got := strings.NewReplacer("%25", "%", "&#39;", "'").Replace(all[format]); !strings.Contains(got, want) {
			t.Errorf("%s lacks %q:\n%.3000s", format, want, got)
		}
	}
}

func mergedOf(t *testing.T, shards ...verdict.Result) *Report {
	t.Helper()
	var parts []Part
	for i, shard := range shards {
		parts = append(parts, shardOf(reportOf(shard), i, len(shards)))
	}
	merged, err := Merge(parts)
	if err != nil {
		t.Fatal(err)
	}
	return merged
}

func TestAnIncompleteExplorationSaysSoBesideItsVerdict(t *testing.T) {
	const share = "incomplete: 55 of 327 plans, 17%; calls 30/200, watches 25/127"
	report := reportOf(budgeted())
	wantInEach(t, report, share, "text", "junit", "github", "html")
	wantInEach(t, report, "ok    cut (12ms, 50 of 327 plans ran) "+share+"\n", "text")
	wantInEach(t, report, "1 passed (1 run in 1.5s) "+share+"\n", "text")
	wantInEach(t, report, `"by": "step"`, "json")

	whole := result("cut", verdict.Pass)
	whole.Exploration = &verdict.Exploration{Plans: 100, Ran: 100}
	wantInEach(t, mergedOf(t, whole, budgeted(), budgeted()), "incomplete: 210 of 754 plans, 28%; in complete shards 100/100, calls 60/400", "text")
	wantInEach(t, reportOf(whole, budgeted()), "2 passed (2 runs in 1.5s) incomplete: 155 of 427 plans, 36%\n", "text")
	unplanned := result("cut", verdict.Pass)
	unplanned.Exploration, unplanned.Coverage = &verdict.Exploration{}, []verdict.Coverage{{By: "all"}}
	wantInEach(t, mergedOf(t, whole, unplanned), "incomplete: 100 plans tried, and the rest never made", "text")
	if got := incomplete([]verdict.Coverage{{By: "all", Tried: 999, Plans: 1000}}); !strings.HasSuffix(got, " 99%") {
		t.Error(got)
	}
}

func TestAFilterThatNoShardHasAPlanForIsBadInput(t *testing.T) {
	none := result("s", verdict.Pass)
	none.Exploration = &verdict.Exploration{}
	for want, other := range map[Outcome]verdict.Result{BadInput: none, Passed: budgeted()} {
		parts := []Part{shardOf(reportOf(none), 0, 2), shardOf(reportOf(other), 1, 2)}
		parts[0].Report.Filter, parts[1].Report.Filter = "--only calls,9", "--only calls,9"
		if merged, err := Merge(parts); err != nil || merged.Outcome() != want {
			t.Errorf("want %d, got %v or:\n%s", want, err, textOf(merged))
		}
	}
}

func TestRacesAndFlakyFindingsSayHowOftenTheyShowed(t *testing.T) {
	for want, replay := range map[string]verdict.Replay{
		"a race that needs no fault: shown in 3 of 20 runs; the replay's seed forces it": {Race: true, Forced: true, Shown: 3, Reruns: 20},
		"a race that needs no fault: shown in 3 of 20 runs; the replay may not show it":  {Race: true, Shown: 3, Reruns: 20},
		"flaky: shown in 2 of 5 reruns":         {Shown: 2, Reruns: 5},
		"unconfirmed: shown in 0 of 5 reruns":   {Unconfirmed: true, Reruns: 5},
		"unconfirmed: no rerun has repeated it": {Unconfirmed: true},
	} {
		explored := exploredFailure()
		explored.Findings[1].Replay = &replay
		wantInEach(t, reportOf(explored), want, "text", "junit", "github", "html")
	}
	steady := exploredFailure()
	steady.Findings[1].Replay = &verdict.Replay{Shown: 5, Reruns: 5, Plan: "a1b2"}
	wantInEach(t, reportOf(steady), "--plan a1b2", "text", "junit", "html")
	if text := textOf(reportOf(steady)); strings.Contains(text, "shown in") {
		t.Error(text)
	}
}

func caused(cause string, also ...string) verdict.Finding {
	finding := verdict.Finding{Check: scenario.CheckOwnership, Severity: verdict.SeverityError, Cause: cause, Message: "about " + cause, Entry: -1}
	for _, other := range also {
		finding.Also = append(finding.Also, caused(other))
	}
	finding.Replay = &verdict.Replay{Plans: 1}
	return finding
}

func TestACauseInOneShardsAlsoStaysOneFinding(t *testing.T) {
	merged := mergedOf(t,
		result("s", verdict.Fail, caused("a"), caused("x"), caused("b", "c")),
		result("s", verdict.Fail, caused("d", "a", "c")),
		result("s", verdict.Fail, caused("b"), caused("x", "y")))
	var got []string
	for _, finding := range merged.Results[0].Findings {
		causes := ""
		for _, one := range finding.WithAlso() {
			causes += one.Cause
		}
		got = append(got, causes)
	}
	if fmt.Sprint(got) != "[adcb xy]" {
		t.Errorf("got %v", got)
	}
	wantInEach(t, merged, "also: ownership: about y", "text", "junit", "github", "html")
}

func TestMergedFindingsAreRankedByHarm(t *testing.T) {
	wasteful, deletes := caused("wasteful"), caused("deletes")
	wasteful.Check, deletes.Verb = scenario.CheckIdempotent, "delete"
	merged := mergedOf(t, result("s", verdict.Fail, caused("adopts"), wasteful), result("s", verdict.Fail, deletes))
	if got := merged.Results[0].Findings; got[0].Cause+" "+got[1].Cause != "deletes adopts" {
		t.Error(textOf(merged))
	}
}

func TestSecretsAreMaskedInAlsoAndInPlans(t *testing.T) {
	const value = "sesame-42"
	finding := caused("a", value)
	// Only the other finding's own run knows of the Secret.
	finding.Also[0].Replay.History = &history.History{Entries: []history.Entry{
		{Input: write("create", nil, object(`{apiVersion: v1, kind: Secret, metadata: {name: s}, stringData: {a: `+value+`}}`))},
	}}
	from := budgeted()
	from.Verdict, from.Findings, from.Listed, from.Coverage[1].Name = verdict.Fail, []verdict.Finding{finding}, []verdict.Plan{{Name: value}}, value
	for format, text := range everyFormat(t, reportOf(from)) {
		if strings.Contains(text, value) || !strings.Contains(text, "about ***") {
			t.Errorf("%s shows the secret, or lacks the finding", format)
		}
	}
}

func TestUnusedRulesNameTheirRole(t *testing.T) {
	shard := func(index int, nowhere, inRole string) Part {
		report := reportOf(result("s", verdict.Pass))
		report.UnusedRules = []UnusedRules{{
			Controller: "foo", Rules: []string{"pods,verbs=" + nowhere}, Roles: []rbac.UnusedRole{{Role: "Role lock", Rules: []string{"pods,verbs=" + inRole}}},
		}}
		return shardOf(report, index, 2)
	}
	merged, err := Merge([]Part{shard(0, "get;list;patch", "get;list;patch"), shard(1, "patch", "get;patch")})
	if err != nil {
		t.Fatal(err)
	}
	wantInEach(t, merged, "granted to foo by Role lock, and used by no scenario in this run:\n  pods,verbs=patch\n\n"+
		"granted to foo by Role lock, and used only under another role:\n  pods,verbs=get\n", "text")
	wantInEach(t, merged, "by Role lock, and used only under another role", "html")
}

func TestEvidenceHasTheLastFinalizerAndNoStackFrames(t *testing.T) {
	const head = `{apiVersion: v1, kind: Pod, metadata: {name: a, resourceVersion: "1", deletionTimestamp: "2026-01-01T00:00:00Z"`
	failure := expectFailure()
	failure.History = &history.History{Entries: []history.Entry{
		{Request: write("update", object(head+", finalizers: [f]}}"), object(head+"}}"))}, {Log: &history.Log{Text: "it broke"}},
	}}
	for i := range lastLogs {
		failure.History.Entries = append(failure.History.Entries, history.Entry{Log: &history.Log{Text: fmt.Sprintf("\t/src/main.go:%d +0x1d", i)}})
	}
	got := reportOf(failure).Results[0].Findings[0]
	if text := fmt.Sprint(got.Requests, got.Logs); text != "[0.000s  update pod/a -> 200 (removed the last finalizer)] [0.000s  it broke]" {
		t.Error(text)
	}
}

func TestTheEditedFieldsOfShardsAddUp(t *testing.T) {
	edited := func(fields ...verdict.TriedField) verdict.Result {
		shard := result("s", verdict.Pass)
		shard.Exploration, shard.Specs = &verdict.Exploration{Plans: 2, Ran: 2}, []verdict.Spec{{Kind: "Store", Fields: 9, Tried: fields}}
		return shard
	}
	merged := mergedOf(t,
		edited(verdict.TriedField{Path: "spec.size", Edits: 1, Outcome: verdict.EditRejected}, verdict.TriedField{Path: "spec.tier", Edits: 1, Outcome: verdict.EditHadNoEffect}),
		edited(verdict.TriedField{Path: "spec.image", Edits: 1, Outcome: verdict.EditConverged}, verdict.TriedField{Path: "spec.size", Edits: 2, Outcome: verdict.EditConverged}))
	for _, line := range []string{"edited 3 of 9 spec fields of Store", "converged: image, size", "no effect: tier"} {
		wantInEach(t, merged, line, "text", "html")
	}
	wantInEach(t, merged, `"edits": 3`, "json")
}
