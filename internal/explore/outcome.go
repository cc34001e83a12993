package explore

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// keepNotes records what a plan's run said besides its findings. The caller holds the mutex.
func (e *exploration) keepNotes(p plan, result verdict.Result) {
	notes := slices.Clone(result.Notes)
	if result.StoppedEarly {
		notes = append(notes, "the run stopped at a waived finding, and the rest of it was not judged")
	}
	for _, outcome := range result.Checks {
		if outcome.Status != verdict.NotJudged {
			e.judged[outcome.Check] = true
		} else if !outcome.Routine && result.Verdict == verdict.Pass {
			notes = append(notes, fmt.Sprintf("%s was not judged: %s", outcome.Check, outcome.Reason))
		}
	}
	for _, note := range notes {
		e.notes[note] = append(e.notes[note], p.name)
	}
}

// keepWaived lists a waived finding once for each cause. The caller holds the mutex.
func (e *exploration) keepWaived(finding verdict.Finding) {
	at := slices.IndexFunc(e.result.Waived, sameCause(finding))
	if at < 0 {
		finding.Entry = -1
		e.result.Waived = append(e.result.Waived, finding)
		return
	}
	known := &e.result.Waived[at]
	for _, waiver := range finding.WaivedBy {
		if !slices.ContainsFunc(known.WaivedBy, check.SameWaiver(waiver)) {
			known.WaivedBy = append(slices.Clip(known.WaivedBy), waiver)
		}
	}
}

// concludeChecks merges the outcomes and notes of the plans into those of the scenario as written.
func (e *exploration) concludeChecks() {
	for _, note := range slices.Sorted(maps.Keys(e.notes)) {
		if plans := e.notes[note]; !slices.Contains(e.result.Notes, note) {
			e.note(fmt.Sprintf("in %d of the plans, such as %q: %s", len(plans), slices.Min(plans), note))
		}
	}
	written := e.result.Checks
	e.result.Checks = nil
	for _, c := range check.All {
		outcome := verdict.CheckOutcome{Check: c.Name, Status: verdict.NotJudged, Reason: "no plan that ran gave it anything to judge", Routine: true}
		if at := slices.IndexFunc(written, func(o verdict.CheckOutcome) bool { return o.Check == c.Name }); at >= 0 {
			outcome = written[at]
		}
		breaks := func(f verdict.Finding) bool { return f.Check == c.Name && f.Severity == verdict.SeverityError }
		switch {
		case slices.ContainsFunc(e.result.Findings, breaks):
			outcome = verdict.CheckOutcome{Check: c.Name, Status: verdict.Broken}
		case slices.ContainsFunc(e.result.Waived, breaks):
			outcome = verdict.CheckOutcome{Check: c.Name, Status: verdict.Waived}
		case e.judged[c.Name] && outcome.Routine:
			outcome = verdict.CheckOutcome{Check: c.Name, Status: verdict.Held}
		}
		e.result.Checks = append(e.result.Checks, outcome)
	}
	// A plan that was not tried might have needed the waiver.
	if e.options.Shard.Count <= 1 && e.result.Coverage == nil && !e.options.List && e.offered != nil {
		check.WarnOfUnusedWaivers(e.original, &e.result)
	}
}
