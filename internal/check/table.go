package check

import (
	"slices"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// Check is one promise that a controller is held to.
type Check struct {
	Name scenario.Check
	// Promise says what is true when the check holds.
	Promise string
	// OnRequest checks apply only to scenarios that list them under `checks`.
	OnRequest bool
	// Probed checks judge the run with forced reconciles, and the others the main run.
	Probed bool
	Judge  func(Evidence) Outcome
}

// All lists the checks, likeliest cause first: a panic or a refused request often explains the rest.
var All = []Check{
	{Name: scenario.CheckAlive, Judge: fromHistory(alive), Promise: "the controller neither panics nor exits"},
	{Name: scenario.CheckRBAC, Judge: judgeRBAC, Promise: "the shipped role allows every request"},
	{Name: scenario.CheckCache, Judge: judgeCache, Promise: "objects in an informer's cache are never changed in place"},
	{Name: scenario.CheckExpect, Judge: fromHistory(unanswered), Promise: "what the scenario expects comes true"},
	{Name: scenario.CheckElection, Judge: judgeElection, Promise: "only the replica that holds the Lease works, and a standby takes over"},
	{Name: scenario.CheckOwnership, Judge: fromHistory(ownership), Promise: "a controller touches only what is its own, and names owners that exist"},
	{Name: scenario.CheckSettles, Judge: fromHistory(settles), Promise: "with no new input, objects stop changing"},
	{Name: scenario.CheckCleanup, Judge: fromHistory(cleanup), Promise: "deleting the reconciled objects leaves nothing behind"},
	{Name: scenario.CheckEffects, Judge: judgeEffects, OnRequest: true, Promise: "a fault neither repeats nor loses an external effect"},
	{Name: scenario.CheckRecovers, Judge: judgeRecovers, OnRequest: true, Promise: "once a fault heals, the state is what it would have been without it"},
	{Name: scenario.CheckPreserves, Judge: judgePreserves, OnRequest: true, Promise: "a fault makes the controller delete, recreate or roll nothing that it otherwise keeps"},
	{Name: scenario.CheckRepairs, Judge: judgeRepairs, OnRequest: true, Promise: "a deleted child comes back"},
	{Name: scenario.CheckConverges, Judge: judgeConverges, OnRequest: true, Promise: "the state depends on the spec, and not on the edits that led to it"},
	{Name: scenario.CheckIsolated, Judge: judgeIsolated, OnRequest: true, Promise: "one reconciled object's life does not change what belongs to another"},
	{Name: scenario.CheckTruthful, Judge: judgeTruthful, OnRequest: true, Promise: "a status does not say that the present generation is ready while its pods are not"},
	{Name: scenario.CheckIdempotent, Judge: judgeIdempotent, Probed: true, Promise: "at rest, reconciling again changes nothing"},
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
	// Convergence is nil unless the run edited a root, and is held to converges.
	Convergence     *Convergence
	ReadyConditions ReadyConditions
	// FaultFree says that the scenario has no fault, so that any difference from the baseline is a race.
	FaultFree bool
	// AllStepsPlayed is false for a run that stopped early.
	AllStepsPlayed bool
	// Earlier holds the findings of the run's steps, and of the checks that come before in All.
	Earlier []verdict.Finding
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
	// Edits says by step what came of each edit.
	Edits map[int]verdict.EditOutcome
}

// fromHistory makes a Judge of a search that needs only the history.
func fromHistory(search func(*history.History, *findings)) func(Evidence) Outcome {
	return func(e Evidence) Outcome {
		found := newFindings(e.History)
		search(e.History, found)
		return Outcome{Findings: found.list}
	}
}

func nothingToJudge(reason string) Outcome { return Outcome{NotJudged: reason, Routine: true} }

func hasMark(h *history.History, kinds ...history.MarkKind) bool {
	return model.FindMark(h, 0, kinds...) < len(h.Entries)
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
