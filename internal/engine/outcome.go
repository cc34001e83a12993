package engine

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// judgeRun applies the checks that are meant for this sort of run, and notes those that cannot say "held".
func (t *trial) judgeRun(run played) (findings []verdict.Finding) {
	evidence := check.Evidence{History: run.history, Roles: run.roles, Baseline: run.baseline, AllStepsPlayed: run.finished}
	for _, member := range t.cast.operators {
		evidence.InProcess = evidence.InProcess || member.Launcher.InProcess()
	}
	for _, c := range check.All {
		if !c.AppliesTo(run.scenario) || c.Probed != (run.purpose == probing) {
			continue
		}
		outcome := c.Judge(evidence)
		findings = append(findings, outcome.Findings...)
		if outcome.UsedRules != nil {
			t.result.UsedRules = outcome.UsedRules
		}
		if run.stopped != "" && (outcome.NotJudged == "" || c.Probed) {
			outcome.NotJudged, outcome.Routine = run.stopped, false
		}
		t.outcomes[c.Name] = outcome
	}
	return findings
}

// whyStopped says where a run ended that did not reach its end.
func (r *run) whyStopped(err error) string {
	where := "the run stopped"
	if r.purpose == probing {
		where = "the run with forced reconciles stopped"
	}
	switch step := r.progress.step; step {
	case history.BeforeSteps:
		where += " before the first step"
	case history.AfterSteps:
		where += " in the clean-up"
	default:
		where += fmt.Sprintf(" at step %d (%s)", step+1, r.scenario.Steps[step])
	}
	if r.purpose == probing && err != errOver { //nolint:errorlint // a wrapped errOver has a message of its own
		where += ": " + err.Error()
	}
	return where
}

// checkOutcomes says how each check of the scenario ended.
func (t *trial) checkOutcomes() (all []verdict.CheckOutcome) {
	for _, c := range check.All {
		if !c.AppliesTo(t.job.Scenario) && !slices.ContainsFunc(slices.Concat(t.result.Findings, t.result.Waived), isErrorOf(c.Name)) {
			continue
		}
		ended := verdict.CheckOutcome{Check: c.Name, Status: verdict.NotJudged}
		switch outcome, judged := t.outcomes[c.Name]; {
		case slices.ContainsFunc(t.result.Findings, isErrorOf(c.Name)):
			ended.Status = verdict.Broken
		case slices.ContainsFunc(t.result.Waived, isErrorOf(c.Name)):
			ended.Status = verdict.Waived
		case outcome.NotJudged != "":
			ended.Reason, ended.Routine = outcome.NotJudged, outcome.Routine
		case judged:
			ended.Status = verdict.Held
		case t.job.SkipProbes && c.Probed:
			ended.Reason, ended.Routine = "no reconciles were forced", true
		case t.failed():
			ended.Reason = "reconciles are forced only once the other checks hold"
		default:
			ended.Reason = cmp.Or(t.stopped, "the run reached no verdict")
		}
		all = append(all, ended)
	}
	return all
}

func isErrorOf(name scenario.Check) func(verdict.Finding) bool {
	return func(finding verdict.Finding) bool { return finding.Check == name && isError(finding) }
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
		if isError(finding) {
			return fmt.Sprintf("%s; a waiver silences the cause, but the run cannot go on past it: %s", text, finding.Message)
		}
	}
	return text
}

// unexcuse turns a failed step back into a failure of `expect` if it fails without the faults too. A waiver
// of `recovers` excuses only what a fault broke, unless it names the very fields that differ.
func (t *trial) unexcuse(run *played) error {
	doubtful := func(finding verdict.Finding) bool {
		waiver := t.waiverOf(*run, finding)
		return waiver != nil && waiver.Path == ""
	}
	if run.baseline != nil || !slices.ContainsFunc(run.findings, doubtful) {
		return nil
	}
	plain, places := faultless(run.scenario)
	plain.Name = run.scenario.Name
	control := t.play(pass{scenario: plain, seed: run.seed, purpose: controlling})
	for i, finding := range run.findings {
		failsToo := func(other verdict.Finding) bool { return other.Step == places[finding.Step] }
		if doubtful(finding) && slices.ContainsFunc(control.findings, failsToo) {
			run.findings[i].Check = scenario.CheckExpect
			run.findings[i].Detail = "It fails without the faults too, so a waiver of recovers does not excuse it."
		}
	}
	return control.err
}

func (t *trial) waiverOf(run played, finding verdict.Finding) *scenario.Waiver {
	if _, waived := t.waive(run, []verdict.Finding{finding}); len(waived) > 0 {
		return waived[0].Waiver
	}
	return nil
}
