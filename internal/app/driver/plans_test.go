package driver

import (
	"testing"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestAFilterIsJudgedOverAllTheScenarios(t *testing.T) {
	with := func(plans int, words ...string) judged {
		return judged{report.Result{Verdict: verdict.Pass, Exploration: &verdict.Exploration{Plans: plans}}, verdict.Result{Words: words}}
	}
	only := func(words ...string) Plans { return Plans{Only: words} }
	for _, c := range []struct {
		asked   Plans
		results []judged
		want    string
	}{
		{only("pod", "CALLS"), []judged{with(1, "calls"), with(1, "Pod"), with(0, "watches")}, ""},
		{only("calls", "wacthes"), []judged{with(1, "calls", "watches")}, `no plan has the word "wacthes"; did you mean "watches"?`},
		{only("calls"), []judged{{reported: report.Result{Verdict: verdict.Skip}}}, `no plan has the word "calls"; --list shows the plans`},
		{only("calls"), []judged{with(0, "watches"), {reported: report.Result{Verdict: verdict.Fail}}}, ""},
		{Plans{ID: "calls"}, []judged{with(0, "calls")}, "no plan matches --plan calls; --list shows the plans"},
	} {
		d := &Driver{config: Config{Plans: c.asked}}
		d.results.judged = map[resultKey]judged{}
		for _, one := range c.results {
			d.results.judged[resultKey{task: &Task{}}] = one
		}
		if got := d.badFilter(); got != c.want {
			t.Errorf("%v: got %q, want %q", c.asked, got, c.want)
		}
	}
	if got := only("calls").label(with(0).reported, false); got.Verdict != verdict.Skip {
		t.Errorf("a scenario with no matching plan is a %s", got.Verdict)
	}
}
