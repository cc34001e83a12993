package drive

import (
	"os"
	"slices"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const (
	noController = "the command ran with no controller of Rehearse's, so no check applied; --with names one"
	sharedServer = "The packages of one `go test` share this server. To give each its own, as envtest does: go test -exec 'rehearse drive --' ./..."
	noRequest    = "the command asked the server for no object, so it tested nothing here; it must take its cluster from $KUBECONFIG"
)

// conclude adds to the run's result how the command ended. exit is nil if it never started.
func (o *Outcome) conclude(exit *os.ProcessState, hasContainers bool) {
	result := &o.Result
	o.placeFindings()
	if exit != nil && !o.Ended && result.Verdict == verdict.Fail {
		result.Notes = append(result.Notes, "the run could not go on, so the command was stopped")
	}
	if len(result.Controllers) == 0 {
		for i, outcome := range result.Checks {
			if outcome.Check != scenario.CheckExpect {
				result.Checks[i] = verdict.CheckOutcome{Check: outcome.Check, Status: verdict.NotJudged, Reason: "no controller was named", Routine: true}
			}
		}
		result.Notes = append(result.Notes, noController)
	}
	if !o.Ended {
		return
	}
	if result.History != nil && !hasContainers {
		o.Unverified = o.findUnverified()
	}
	switch {
	case !o.Passed:
		o.fail("the command failed: " + exit.String())
	case result.Verdict == verdict.Pass && !slices.ContainsFunc(result.History.Entries, isOfCommand):
		result.Verdict, result.Reason, result.Checks, result.Notes = verdict.Skip, noRequest, nil, nil
	}
}

func isOfCommand(entry history.Entry) bool {
	return entry.Read != nil || entry.Input != nil && entry.Step == history.DuringCommand
}

// fail gives the finding no cause, so that no baseline can take a failing suite for a known one.
func (o *Outcome) fail(message string) {
	result := &o.Result
	finding := verdict.Finding{
		Check: scenario.CheckExpect, Severity: verdict.SeverityError, Message: message, Step: history.DuringCommand, Entry: endOfCommand(result.History),
	}
	if len(result.Controllers) == 0 {
		finding.Detail = sharedServer
	}
	if result.Findings = append(result.Findings, finding); result.Verdict != verdict.Error {
		result.Verdict = verdict.Fail
	}
	for i, outcome := range result.Checks {
		if outcome.Check == scenario.CheckExpect {
			result.Checks[i] = verdict.CheckOutcome{Check: outcome.Check, Status: verdict.Broken}
		}
	}
}

func endOfCommand(h *history.History) int {
	if h != nil {
		for i, entry := range slices.Backward(h.Entries) {
			if isOfCommand(entry) {
				return i
			}
		}
	}
	return -1
}

// placeFindings says in which test each finding first showed.
func (o *Outcome) placeFindings() {
	for i, finding := range o.Result.Findings {
		if finding.Object != nil && finding.Object.Scope() != "" {
			o.Result.Findings[i].Message += " (" + o.Tests.describe(finding.Object.Scope()) + ")"
		}
	}
}
