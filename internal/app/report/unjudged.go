package report

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Idle returns a sentence if no scenario or no plan ran, and whether that fails the run. It fails a
// strict one, unless there was nothing to try.
func (r *Report) Idle() (sentence string, fails bool) {
	verdicts := r.tally().verdicts
	var explored verdict.Exploration
	for _, result := range r.Results {
		if result.Exploration != nil {
			explored.Plans, explored.Ran = explored.Plans+result.Exploration.Plans, explored.Ran+result.Exploration.Ran
		}
	}
	switch {
	case r.BadFilter != "":
		return r.BadFilter, true
	case r.List:
		return "no plan ran: --list only lists them", false
	case len(r.Results) == 0 && r.Shard != nil:
		return "nothing ran: this shard is empty", false
	case r.nothingRan():
		return "nothing ran: every scenario was skipped", r.Strict
	case r.Command == "explore" && explored.Ran == 0 && verdicts[verdict.Fail]+verdicts[verdict.Error] == 0:
		return "nothing was explored: no plan ran", r.Strict && explored.Plans > 0 && r.Shard == nil
	}
	return "", false
}

func (r *Report) nothingRan() bool {
	return !slices.ContainsFunc(r.Results, func(result Result) bool { return result.Verdict != verdict.Skip })
}

func (r *Report) failsAsIdle() bool {
	_, fails := r.Idle()
	return fails
}

// idleLine is Idle's sentence as the reports show it, or "".
func (r *Report) idleLine() string {
	sentence, fails := r.Idle()
	if fails && r.BadFilter == "" {
		sentence += ", which fails under --strict"
	}
	return sentence
}

// unjudgedLines says what a result leaves open: steps that were not played, and checks that were not
// judged, by reason. It leaves out the reasons that hold for every run, and those of a result with no
// verdict, which has its own.
func unjudgedLines(result Result) []string {
	var lines, reasons []string
	switch {
	case result.Unplayed == 1:
		lines = append(lines, "1 step was not played")
	case result.Unplayed > 1:
		lines = append(lines, count(result.Unplayed, "step")+" were not played")
	}
	checks := map[string][]string{}
	for _, outcome := range result.Checks {
		if outcome.Status != verdict.NotJudged || outcome.Routine || result.Verdict == verdict.Error {
			continue
		}
		if checks[outcome.Reason] == nil {
			reasons = append(reasons, outcome.Reason)
		}
		checks[outcome.Reason] = append(checks[outcome.Reason], string(outcome.Check))
	}
	for _, reason := range reasons {
		lines = append(lines, "not judged: "+strings.Join(checks[reason], ", ")+" ("+reason+")")
	}
	return lines
}
