package explore_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/explore"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestPlansAreListedAndChosen(t *testing.T) {
	list := func(options explore.Options) (names []string, plans []verdict.Plan) {
		j := always(resultWith())
		options.List = true
		plans = run(t, j, options).Listed
		for _, p := range plans {
			name, _, _ := strings.Cut(p.Name, " ")
			names = append(names, name)
		}
		if len(j.faulted) > 0 {
			t.Error("a listed plan ran")
		}
		return names, plans
	}
	_, all := list(explore.Options{})
	if want := (verdict.Plan{ID: "128b217d", Tier: "calls", Name: "crash-before at create Secret a in step 1"}); len(all) != 4 || all[0] != want {
		t.Fatalf("the plans are %v, and the first should be %v", all, want)
	}
	for words, want := range map[string]string{
		"error,Lost-Reply": "[error lost-reply]", "error,secret,1": "[error]", "error,step-2": "[]", "watches": "[]", "configmap": "[]",
		"calls,secret": "[crash-before error crash-after lost-reply]",
	} {
		if got, _ := list(explore.Options{Only: strings.Split(words, ",")}); fmt.Sprint(got) != want {
			t.Errorf("only %s: got %v, want %s", words, got, want)
		}
	}
	_, random := list(explore.Options{Only: []string{"random"}})
	for _, p := range []verdict.Plan{all[2], random[len(random)-1]} {
		result := run(t, always(resultWith()), explore.Options{Plan: p.ID})
		if got := outcome(result); got != "pass, 1 of 1" || !slices.Contains(result.Words, p.ID) || result.Coverage[0].Plans != 4 {
			t.Errorf("plan %v: %s, with words %v and coverage %v", p, got, result.Words, result.Coverage)
		}
	}
}

func TestABudgetEndsOnTime(t *testing.T) {
	const all = "[{all  2 4} {tier calls 2 4} {step 1 2 4} {kind of plan crash-before 0 1} {kind of plan error 0 1} {kind of plan crash-after 1 1} {kind of plan lost-reply 1 1}]"
	for budget, coverage := range map[time.Duration]string{2 * time.Second: "[{all  0 0}]", 7500 * time.Millisecond: all, time.Minute: "[]"} {
		result := run(t, always(resultWith(errorOf(scenario.CheckEffects))), explore.Options{Budget: budget})
		if result.Seconds > budget.Seconds() || fmt.Sprint(result.Coverage) != coverage || result.Verdict == verdict.Error {
			t.Errorf("a budget of %v took %v s, and gave %s with %v", budget, result.Seconds, outcome(result), result.Coverage)
		}
	}
}

func TestTheRightCauseIsBlamed(t *testing.T) {
	found := resultWith(errorOf(scenario.CheckEffects))
	for name, c := range map[string]struct {
		shows func(seed int64, faulted bool) bool
		want  string
	}{
		"the fault":            {func(_ int64, faulted bool) bool { return faulted }, "fail, 4 of 4, effects in 4"},
		"the fault, sometimes": {func(seed int64, faulted bool) bool { return faulted && seed%4 == 0 }, "fail, 4 of 4, effects in 4"},
		"a race":               {func(seed int64, _ bool) bool { return seed%4 == 0 }, "fail, 4 of 4, effects in 4 race 5/20"},
	} {
		j := always(found)
		j.bySeed = func(seed int64, faults []scenario.Fault) verdict.Result {
			if c.shows(seed, len(faults) > 0) {
				return found
			}
			return resultWith()
		}
		result := run(t, j, explore.Options{})
		replay := result.Findings[0].Replay
		blamesFault := slices.ContainsFunc(replay.Scenario.Steps, func(step scenario.Step) bool { return step.Key() == "fault" })
		if got := outcome(result); got != c.want || blamesFault == replay.Race || replay.Reruns < 3 {
			t.Errorf("%s: got %q with %+v, want %q", name, got, replay, c.want)
		}
	}
}

func TestAFaultThatOnlyMakesARaceLikelyIsNotTakenAsSteady(t *testing.T) {
	race, likely, faulted := errorOf(scenario.CheckEffects), errorOf(scenario.CheckCleanup), 0
	j := always(resultWith(race, likely))
	j.bySeed = func(seed int64, faults []scenario.Fault) verdict.Result {
		var found []verdict.Finding
		if seed%4 == 0 {
			found = append(found, race)
		}
		if len(faults) > 0 {
			// The first runs, which confirm and shrink it, are all lucky.
			if faulted++; faulted < 25 {
				found = append(found, likely)
			}
		}
		return resultWith(found...)
	}
	findings := run(t, j, explore.Options{}).Findings
	replay := findings[slices.IndexFunc(findings, func(f verdict.Finding) bool { return f.Check == likely.Check })].Replay
	if replay.Shown < 3 || replay.Reruns != 23 || !strings.HasPrefix(replay.Scenario.Description, "a race, shown in") {
		t.Errorf("shown in %d of %d reruns, and described as %q", replay.Shown, replay.Reruns, replay.Scenario.Description)
	}
}

func TestOneMistakeIsOneFinding(t *testing.T) {
	on := func(check scenario.Check, kind, cause string) verdict.Finding {
		finding := errorOf(check)
		finding.Object, finding.Cause = &kube.Key{Kind: kind, Name: "a"}, fmt.Sprintf("%s||%s||%s", check, kind, cause)
		return finding
	}
	result := run(t, always(resultWith(
		on(scenario.CheckCleanup, "Role", "left behind"), on(scenario.CheckRBAC, "Secret", "update"),
		on(scenario.CheckOwnership, "Secret", "stranger"), on(scenario.CheckOwnership, "Service", "stranger"),
	)), explore.Options{})
	if got, want := outcome(result), "fail, 4 of 4, ownership in 4 and ownership||Service||stranger and rbac||Secret||update, cleanup in 4"; got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}
