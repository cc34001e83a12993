package check

import (
	"slices"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

func judgeRecovers(e Evidence) Outcome {
	return againstBaseline(e, scenario.CheckRecovers, (*Baseline).Recovers)
}

// againstBaseline compares a run with the fault-free runs, after its faults and after its restores.
func againstBaseline(e Evidence, name scenario.Check, afterFault func(*Baseline, *history.History) []verdict.Finding) Outcome {
	switch {
	case !hasMark(e.History, history.FaultFired, history.Restored):
		return nothingToJudge("the run had no fault and no restore")
	case e.Baseline == nil:
		return Outcome{NotJudged: "the scenario does not reach its end without its faults, so there is nothing to compare with"}
	}
	found := slices.DeleteFunc(e.Baseline.Restores(e.History), func(f verdict.Finding) bool { return f.Check != name })
	if hasMark(e.History, history.FaultFired) {
		found = append(afterFault(e.Baseline, e.History), found...)
	}
	return Outcome{Findings: found}
}
