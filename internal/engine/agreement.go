package engine

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// outcomes returns a text for each fault-free run, which is equal for those that went alike.
func outcomes(runs []run.Result) []string {
	tallies := check.Tallies(completed(runs))
	all := make([]string, len(runs))
	for i, played := range runs {
		if all[i] = "stopped"; played.AllStepsPlayed {
			all[i], tallies = tallies[0], tallies[1:]
		}
	}
	return all
}

func agree(runs []run.Result) bool { return len(slices.Compact(outcomes(runs))) == 1 }

// majority returns the completed runs that went the most common way, and one that did not. If the date
// alone explains the differences, it returns them all.
func majority(runs []run.Result) (alike []run.Result, odd *run.Result) {
	all, counts := outcomes(runs), map[string]int{}
	byDate, usual := true, 0
	for i, outcome := range all {
		byDate = byDate && outcome == all[i%len(offsets)]
		if runs[i].AllStepsPlayed {
			if counts[outcome]++; counts[outcome] > counts[all[usual]] {
				usual = i
			}
		}
	}
	if byDate {
		return runs, nil
	}
	for i := range runs {
		if all[i] == all[usual] {
			alike = append(alike, runs[i])
		} else if odd == nil {
			odd = &runs[i]
		}
	}
	return alike, odd
}

// disagreement warns of how one run differed from the usual ones. It is no error, since that run was given no
// time to put itself right.
func disagreement(usual *check.Baseline, odd run.Result, unusual, total int) []verdict.Finding {
	differences := slices.Concat(odd.Findings, check.Run(odd.History))
	if odd.AllStepsPlayed {
		differences = slices.Concat(usual.Effects(odd.History), usual.Departures(odd.History))
	}
	at := slices.IndexFunc(differences, verdict.Finding.IsError)
	if at < 0 {
		return nil
	}
	finding := differences[at]
	finding.Severity, finding.Cause, finding.FaultFreeSeed = verdict.SeverityWarning, finding.Cause+verdict.RaceSuffix, &odd.Seed
	finding.Message = fmt.Sprintf("%d of %d fault-free runs went unlike the rest: %s", unusual, total, finding.Message)
	finding.Detail = fmt.Sprintf("One of them had seed %d. Only the rest are compared with.", odd.Seed)
	finding.Step, finding.Entry = history.BeforeSteps, -1
	return []verdict.Finding{finding}
}
