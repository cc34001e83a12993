package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Part is a report to merge, with the name that errors call it by.
type Part struct {
	Name   string
	Report *Report
}

// Merge joins all the shards of one run. A single report of an unsharded run is returned as it is.
func Merge(parts []Part) (*Report, error) {
	if len(parts) == 1 && parts[0].Report.Shard == nil {
		return parts[0].Report, nil
	}
	if err := checkShards(parts); err != nil {
		return nil, err
	}
	parts = slices.SortedFunc(slices.Values(parts), func(a, b Part) int { return a.Report.Shard.Index - b.Report.Shard.Index })
	merged := &Report{Version: Version, Run: parts[0].Report.Run, UnusedRules: parts[0].Report.UnusedRules, UnusedWaivers: parts[0].Report.UnusedWaivers}
	type identity struct {
		index   int
		backend string
	}
	places := map[identity]int{}
	for _, part := range parts {
		merged.Seconds = max(merged.Seconds, part.Report.Seconds)
		merged.Interrupted = merged.Interrupted || part.Report.Interrupted
		merged.BadFilter = cmp.Or(merged.BadFilter, part.Report.BadFilter)
		merged.Disagreements = append(merged.Disagreements, part.Report.Disagreements...)
		merged.UnusedRules = unusedInBoth(merged.UnusedRules, part.Report.UnusedRules)
		merged.UnusedWaivers = waiversUnusedInBoth(merged.UnusedWaivers, part.Report.UnusedWaivers)
		for _, result := range part.Report.Results {
			if place, found := places[identity{result.Index, result.Backend}]; found {
				merged.Results[place] = mergeResults(merged.Results[place], result)
				continue
			}
			places[identity{result.Index, result.Backend}] = len(merged.Results)
			merged.Results = append(merged.Results, result)
		}
	}
	for i := range merged.Results {
		result := &merged.Results[i]
		result.Mended, result.Unseen = append(result.Mended, result.Unseen...), nil
	}
	merged.UnusedWaivers = slices.DeleteFunc(merged.UnusedWaivers, func(unused UnusedWaiver) bool { return unused.NotJudged })
	slices.SortFunc(merged.Results, func(a, b Result) int {
		return cmp.Or(slices.Index(merged.Backends, a.Backend)-slices.Index(merged.Backends, b.Backend), a.Index-b.Index)
	})
	// One shard may have no plan that the filter chooses, but not all of them.
	if merged.Filter != "" && merged.Outcome() == Passed && !slices.ContainsFunc(merged.Results, func(result Result) bool { return result.Chosen() > 0 }) {
		merged.BadFilter = "no plan matches " + merged.Filter
	}
	if merged.Command == "explore" {
		// Each shard saw only its own plans' verdicts, so they are compared again.
		ofFields := slices.DeleteFunc(merged.Disagreements, func(d Disagreement) bool { return d.Verdicts != nil })
		merged.Disagreements = append(ofFields, Compare(merged.Results)...)
	}
	slices.SortFunc(merged.Disagreements, func(a, b Disagreement) int { return a.Index - b.Index })
	return merged, nil
}

func checkShards(parts []Part) error {
	if len(parts) == 0 {
		return errors.New("there is no report to merge")
	}
	var problems []error
	first, names := parts[0], map[int]string{}
	for _, part := range parts {
		shard := part.Report.Shard
		if shard == nil {
			return fmt.Errorf("%s is not a shard: it was written without --shard", part.Name)
		}
		if what := mismatch(first.Report, part.Report); what != "" {
			problems = append(problems, fmt.Errorf("%s and %s are not shards of one run: %s", first.Name, part.Name, what))
		} else if name, repeated := names[shard.Index]; repeated {
			problems = append(problems, fmt.Errorf("%s and %s are both shard %d/%d", name, part.Name, shard.Index, shard.Count))
		}
		names[shard.Index] = part.Name
	}
	const mostListed = 20
	for index, total := 0, first.Report.Shard.Count; index < total && len(problems) < mostListed; index++ {
		if _, found := names[index]; !found {
			problems = append(problems, fmt.Errorf("shard %d/%d is missing", index, total))
		}
	}
	return errors.Join(problems...)
}

func mismatch(a, b *Report) string {
	for _, field := range []struct {
		name string
		a, b any
	}{
		{"shard counts", a.Shard.Count, b.Shard.Count},
		{"commands", a.Command, b.Command},
		{"versions of Rehearse", a.Rehearse, b.Rehearse},
		{"backends", strings.Join(a.Backends, ","), strings.Join(b.Backends, ",")},
		{"seeds", a.Seed, b.Seed},
		{"--strict settings", a.Strict, b.Strict},
		{"--clock real settings", a.RealClock, b.RealClock},
		{"--list settings", a.List, b.List},
		{"filters", cmp.Or(a.Filter, "none"), cmp.Or(b.Filter, "none")},
		{"baselines", cmp.Or(a.Baseline, "none"), cmp.Or(b.Baseline, "none")},
		{"scenarios", a.Suite, b.Suite},
	} {
		if field.a != field.b {
			return fmt.Sprintf("their %s differ (%v and %v)", field.name, field.a, field.b)
		}
	}
	return ""
}

// worstLast orders the verdicts of one scenario's shards. A finding stands whatever became of the rest.
var worstLast = []verdict.Verdict{verdict.Skip, verdict.Pass, verdict.Error, verdict.Fail}

// mergeResults joins two shards' explorations of one scenario.
func mergeResults(a, b Result) Result {
	if slices.Index(worstLast, b.Verdict) > slices.Index(worstLast, a.Verdict) {
		a, b = b, a
	}
	a.Reason, a.BadInput = cmp.Or(a.Reason, b.Reason), a.BadInput || b.BadInput
	a.Runs, a.Seconds = a.Runs+b.Runs, a.Seconds+b.Seconds
	if a.Coverage != nil || b.Coverage != nil {
		a.Coverage = addCoverage(coverageOf(a), coverageOf(b))
	}
	a.Listed, a.Specs = slices.Concat(a.Listed, b.Listed), verdict.MergeSpecs(a.Specs, b.Specs)
	a.Unseen = slices.DeleteFunc(slices.Clone(a.Unseen), func(entry Absent) bool { return !slices.Contains(b.Unseen, entry) })
	if b.Exploration != nil {
		sum := *b.Exploration
		if a.Exploration != nil {
			sum.Plans, sum.Ran = sum.Plans+a.Exploration.Plans, sum.Ran+a.Exploration.Ran
		}
		a.Exploration = &sum
	}
	// b's findings cannot point into a's timeline.
	b = withoutTimeline(b)
	a.Findings, a.Waived = mergeFindings(a.Findings, b.Findings), mergeFindings(a.Waived, b.Waived)
	// What one shard knew may be part of a new finding in another.
	a.Known = slices.DeleteFunc(mergeFindings(a.Known, b.Known), func(known Finding) bool { return slices.ContainsFunc(a.Findings, known.overlaps) })
	a.Checks, a.Unplayed = mergeChecks(a.Checks, b.Checks), max(a.Unplayed, b.Unplayed)
	for _, note := range b.Notes {
		if !slices.Contains(a.Notes, note) {
			a.Notes = append(slices.Clip(a.Notes), note)
		}
	}
	return a
}

// checkRank orders the ways that one check ended in a scenario's shards. A shard whose plans gave
// it nothing to judge has no say.
func checkRank(outcome verdict.CheckOutcome) int {
	if outcome.Routine {
		return -1
	}
	return slices.Index([]verdict.CheckStatus{verdict.Held, verdict.NotJudged, verdict.Waived, verdict.Broken}, outcome.Status)
}

func mergeChecks(into, from []verdict.CheckOutcome) []verdict.CheckOutcome {
	merged := slices.Clone(into)
	for _, outcome := range from {
		place := slices.IndexFunc(merged, func(other verdict.CheckOutcome) bool { return other.Check == outcome.Check })
		if place < 0 {
			merged = append(merged, outcome)
		} else if checkRank(outcome) > checkRank(merged[place]) {
			merged[place] = outcome
		}
	}
	return merged
}

func mergeFindings(into, from []Finding) []Finding {
	merged := append([]Finding{}, into...)
	for _, finding := range from {
		place := slices.IndexFunc(merged, finding.overlaps)
		if place < 0 {
			merged = append(merged, finding)
			continue
		}
		merged[place] = join(merged[place], finding)
		// Its Also may tie together findings that the other shards had apart.
		for i := len(merged) - 1; i > place && len(finding.Also) > 0; i-- {
			if finding.overlaps(merged[i]) {
				merged[place] = join(merged[place], merged[i])
				merged = slices.Delete(merged, i, i+1)
			}
		}
	}
	slices.SortStableFunc(merged, byHarm)
	return merged
}

func byHarm(a, b Finding) int {
	harm := func(f Finding) int {
		return check.Harm(verdict.Finding{Check: f.Check, Severity: f.Severity, Verb: f.Verb})
	}
	return harm(a) - harm(b)
}

func (f Finding) sameCause(other Finding) bool {
	return other.Check == f.Check && other.Severity == f.Severity && cmp.Or(other.Cause, other.Message) == cmp.Or(f.Cause, f.Message)
}

// overlaps reports whether two findings share a cause, their own or one of their Also.
func (f Finding) overlaps(other Finding) bool {
	return slices.ContainsFunc(f.WithAlso(), func(one Finding) bool { return slices.ContainsFunc(other.WithAlso(), one.sameCause) })
}

// join makes one finding of two that overlap. The worse leads, or of two with one cause the clearer.
func join(kept, other Finding) Finding {
	if !kept.sameCause(other) && byHarm(other, kept) < 0 {
		kept, other = other, kept
	}
	if kept.sameCause(other) && kept.Replay != nil && other.Replay != nil {
		if isClearer(other.Replay, kept.Replay) {
			kept, other = other, kept
		}
		replay := *kept.Replay
		replay.Plans += other.Replay.Plans
		kept.Replay = &replay
	}
	for _, one := range other.WithAlso() {
		if !slices.ContainsFunc(kept.WithAlso(), one.sameCause) {
			kept.Also = append(slices.Clip(kept.Also), one.Outline())
		}
	}
	return kept
}

// isClearer puts a race first, since it needs no fault, and then what shows every time.
func isClearer(a, b *Replay) bool {
	switch {
	case a.Unconfirmed != b.Unconfirmed:
		return b.Unconfirmed
	case a.Race != b.Race:
		return a.Race
	case a.Steady() != b.Steady():
		return a.Steady()
	}
	return len(a.Story) < len(b.Story)
}
