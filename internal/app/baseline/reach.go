package baseline

import (
	"regexp"
	"slices"

	"github.com/rehearse/rehearse/internal/app/report"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

var (
	// cutShort matches the notes with which a failed exploration says what would have left a pass with no verdict.
	cutShort = regexp.MustCompile(`^not explored|^\d+ of the plans reached no verdict|^the exploration was interrupted|nothing to plan from|^a replay could not be saved`)
	noFaults = regexp.MustCompile(`^no faults were tried`)
)

// whyUnfinished says what a failure hides: that its run or its exploration did not reach the end.
func whyUnfinished(result report.Result) string {
	asWritten := func(f report.Finding) bool { return f.Severity == verdict.SeverityError && f.Replay == nil }
	if slices.ContainsFunc(result.Findings, asWritten) {
		for _, outcome := range result.Checks {
			if outcome.Status == verdict.NotJudged && !outcome.Routine {
				return outcome.Reason
			}
		}
	}
	if result.Unplayed > 0 {
		return "the run stopped before its last step"
	}
	if at := slices.IndexFunc(result.Notes, cutShort.MatchString); at >= 0 {
		return result.Notes[at]
	}
	return ""
}

// withProbesOwed has the reports name a check that was left out because another failed. Beside a failure
// that goes without saying, but not beside a pass.
func withProbesOwed(outcomes []verdict.CheckOutcome) []verdict.CheckOutcome {
	outcomes = slices.Clone(outcomes)
	for i, outcome := range outcomes {
		if isProbed(outcome) {
			outcomes[i].Routine = false
		}
	}
	return outcomes
}

// couldShow reports whether a result that reached its end had every chance to show an entry.
func couldShow(result report.Result, e entry) bool {
	if e.Scenario != result.Scenario || !slices.Equal(e.Controllers, result.Controllers) || !slices.Contains(e.Backends, result.Backend) {
		return false
	}
	// A run that fails is not probed, and the probes also show panics and endless loops.
	needsProbes := slices.Contains([]scenario.Check{scenario.CheckAlive, scenario.CheckSettles, scenario.CheckIdempotent}, scenario.Check(e.Check))
	judged := false
	for _, outcome := range result.Checks {
		own := string(outcome.Check) == e.Check
		if outcome.Status == verdict.NotJudged && (needsProbes && isProbed(outcome) || own && !outcome.Routine) {
			return false
		}
		judged = judged || own && outcome.Status != verdict.NotJudged
	}
	switch e.FoundBy {
	case byRun:
		return judged
	case byExplore:
		return result.Exploration != nil && !result.Partial() && !slices.ContainsFunc(result.Notes, noFaults.MatchString)
	}
	return false
}

func isProbed(outcome verdict.CheckOutcome) bool {
	return slices.ContainsFunc(check.All, func(c check.Check) bool { return c.Name == outcome.Check && c.Probed })
}
