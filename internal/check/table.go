package check

import (
	"slices"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/rbac"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// Check is one promise that a controller is held to.
type Check struct {
	Name scenario.Check
	// OnRequest checks apply only to scenarios that list them under `checks`.
	OnRequest bool
	// Probed checks judge the run with forced reconciles, and the others the main run.
	Probed bool
	Judge  func(Evidence) Outcome
}

// All lists the checks, likeliest cause first: a panic or a refused request often explains the rest.
var All = []Check{
	{Name: scenario.CheckAlive, Judge: over(alive)},
	{Name: scenario.CheckRBAC, Judge: judgeRBAC},
	{Name: scenario.CheckCache, Judge: judgeCache},
	{Name: scenario.CheckExpect, Judge: over(unanswered)},
	{Name: scenario.CheckOwnership, Judge: over(ownership)},
	{Name: scenario.CheckSettles, Judge: over(settles)},
	{Name: scenario.CheckCleanup, Judge: over(cleanup)},
	{Name: scenario.CheckEffects, Judge: judgeEffects, OnRequest: true},
	{Name: scenario.CheckRecovers, Judge: judgeRecovers, OnRequest: true},
	{Name: scenario.CheckRepairs, Judge: judgeRepairs, OnRequest: true},
	{Name: scenario.CheckIdempotent, Judge: judgeIdempotent, Probed: true},
}

// AppliesTo reports whether a scenario is held to the check.
func (c Check) AppliesTo(s *scenario.Scenario) bool {
	return !c.OnRequest || slices.Contains(s.Checks, c.Name)
}

// Evidence is what one run leaves for the checks.
type Evidence struct {
	History *history.History
	// Roles holds the role of each controller that ships one.
	Roles map[string]*rbac.Role
	// InProcess says that some controller ran in this process, where its cache can be watched.
	InProcess bool
	// Baseline is nil when the scenario does not reach its end without its faults.
	Baseline *Baseline
	// AllStepsPlayed is false for a run that stopped early.
	AllStepsPlayed bool
}

// Outcome is a check's answer. With no finding and no reason, the check held.
type Outcome struct {
	Findings []verdict.Finding
	// NotJudged is the reason that the check can say nothing.
	NotJudged string
	// Routine says that the run simply has nothing of the sort that the check looks at.
	Routine bool
	// UsedRules lists, by controller, the indexes of the granted permissions that it used.
	UsedRules map[string][]int
}

// over makes a Judge of a search that needs only the history.
func over(search func(*history.History, *findings)) func(Evidence) Outcome {
	return func(e Evidence) Outcome {
		found := newFindings(e.History)
		search(e.History, found)
		return Outcome{Findings: found.list}
	}
}

func nothingToJudge(reason string) Outcome { return Outcome{NotJudged: reason, Routine: true} }

func hasMark(h *history.History, kinds ...history.MarkKind) bool {
	return findMark(h, 0, kinds...) < len(h.Entries)
}

// Run applies every check that needs only the history of a main run.
func Run(h *history.History) (found []verdict.Finding) {
	for _, c := range All {
		if !c.OnRequest && !c.Probed {
			found = append(found, c.Judge(Evidence{History: h, InProcess: true}).Findings...)
		}
	}
	return found
}
