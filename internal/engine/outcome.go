package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// applyChecks applies the checks that are meant for this sort of run, and notes those that cannot say "held".
func (j *judgement) applyChecks(played run.Result) (findings []verdict.Finding) {
	evidence := j.evidenceOf(played)
	for _, c := range check.All {
		if !c.AppliesTo(played.Scenario) || c.Probed != (played.Purpose == run.Probing) {
			continue
		}
		evidence.Earlier = slices.Concat(played.Findings, findings)
		outcome := c.Judge(evidence)
		findings = append(findings, check.AllowForOverlap(played.History, outcome.Findings)...)
		if outcome.Edits != nil {
			j.result.Edits = outcome.Edits
		}
		if outcome.UsedRules != nil {
			j.result.UsedRules = outcome.UsedRules
		}
		if played.Stopped != "" && (outcome.NotJudged == "" || c.Probed) {
			outcome.NotJudged, outcome.Routine = played.Stopped, false
		}
		j.outcomes[c.Name] = outcome
	}
	played.ExplainTimeouts(findings)
	return findings
}

func (j *judgement) evidenceOf(played run.Result) check.Evidence {
	evidence := check.Evidence{
		History: played.History, Roles: played.Roles, Baseline: played.Baseline, FaultFree: played.FaultFree, AllStepsPlayed: played.AllStepsPlayed,
		Convergence: j.convergence, ReadyConditions: j.controllers.ReadyConditions(),
	}
	for _, op := range j.controllers.Operators {
		evidence.InProcess = evidence.InProcess || op.Launcher.InProcess()
	}
	return evidence
}

// checkOutcomes says how each check of the scenario ended.
func (j *judgement) checkOutcomes() (all []verdict.CheckOutcome) {
	for _, c := range check.All {
		if !c.AppliesTo(j.job.Scenario) && !slices.ContainsFunc(slices.Concat(j.result.Findings, j.result.Waived), isErrorOf(c.Name)) {
			continue
		}
		ended := verdict.CheckOutcome{Check: c.Name, Status: verdict.NotJudged}
		switch outcome, judged := j.outcomes[c.Name]; {
		case slices.ContainsFunc(j.result.Findings, isErrorOf(c.Name)):
			ended.Status = verdict.Broken
		case slices.ContainsFunc(j.result.Waived, isErrorOf(c.Name)):
			ended.Status = verdict.Waived
		case outcome.NotJudged != "":
			ended.Reason, ended.Routine = outcome.NotJudged, outcome.Routine
		case judged:
			ended.Status = verdict.Held
		case j.job.SkipProbes && c.Probed:
			ended.Reason, ended.Routine = "no reconciles were forced", true
		case j.failed():
			ended.Reason, ended.Routine = "reconciles are forced only once the other checks hold", true
		default:
			ended.Reason = cmp.Or(j.stopped, "the run reached no verdict")
		}
		all = append(all, ended)
	}
	return all
}

func isErrorOf(name scenario.Check) func(verdict.Finding) bool {
	return func(finding verdict.Finding) bool { return finding.Check == name && finding.IsError() }
}

// stoppedEarly is the error of a run that ended before its end, with every finding waived.
type stoppedEarly struct {
	where    string
	unplayed int
	waived   []verdict.Finding
}

func (s *stoppedEarly) Error() string {
	text := s.where + ", so the clean-up was not judged"
	if s.unplayed > 0 {
		text = fmt.Sprintf("%s, with %d of its steps not played", s.where, s.unplayed)
	}
	for _, finding := range slices.Backward(s.waived) {
		if finding.IsError() {
			return fmt.Sprintf("%s; a waiver silences the cause, but the run cannot go on past it: %s", text, finding.Message)
		}
	}
	return text
}

// recheckWaivedSteps turns a failed step back into a failure of `expect` if it fails without the faults too. A
// waiver of `recovers` excuses only what a fault broke, unless it names the very fields that differ.
func (j *judgement) recheckWaivedSteps(main *run.Result) error {
	doubtful := func(finding verdict.Finding) bool {
		_, waived := waive(*main, finding)
		return finding.IsError() && len(waived) > 0 && waived[0].Waiver.Path == ""
	}
	if main.Baseline != nil || !slices.ContainsFunc(main.Findings, doubtful) {
		return nil
	}
	plain, places := withoutFaults(main.Scenario)
	plain.Name = main.Scenario.Name
	control := j.play(j.configure(plain, run.Control))
	for i, finding := range main.Findings {
		failsToo := func(other verdict.Finding) bool { return other.IsError() && other.Step == places[finding.Step] }
		if doubtful(finding) && slices.ContainsFunc(control.Findings, failsToo) {
			main.Findings[i].Check = scenario.CheckExpect
			main.Findings[i].Detail = "It fails without the faults too, so a waiver of recovers does not excuse it."
		}
	}
	return control.Err
}
