package report

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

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
	merged.UnusedWaivers = slices.DeleteFunc(merged.UnusedWaivers, func(unused UnusedWaiver) bool { return unused.NotJudged })
	slices.SortFunc(merged.Results, func(a, b Result) int {
		return cmp.Or(slices.Index(merged.Backends, a.Backend)-slices.Index(merged.Backends, b.Backend), a.Index-b.Index)
	})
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
		place := slices.IndexFunc(merged, func(other Finding) bool {
			return other.Check == finding.Check && other.Severity == finding.Severity &&
				cmp.Or(other.Cause, other.Message) == cmp.Or(finding.Cause, finding.Message)
		})
		if place < 0 {
			merged = append(merged, finding)
			continue
		}
		kept, other := merged[place], finding
		if kept.Replay == nil || other.Replay == nil {
			continue
		}
		if isClearer(other.Replay, kept.Replay) {
			kept, other = other, kept
		}
		replay := *kept.Replay
		replay.Plans += other.Replay.Plans
		kept.Replay = &replay
		merged[place] = kept
	}
	slices.SortStableFunc(merged, errorsFirst)
	return merged
}

func isClearer(a, b *Replay) bool {
	if a.Unconfirmed != b.Unconfirmed {
		return b.Unconfirmed
	}
	return len(a.Story) < len(b.Story)
}

func unusedInBoth(a, b []UnusedRules) []UnusedRules {
	var both []UnusedRules
	for _, ours := range a {
		place := slices.IndexFunc(b, func(theirs UnusedRules) bool {
			return theirs.Controller == ours.Controller && theirs.Project == ours.Project
		})
		if place < 0 {
			continue
		}
		if ours.Rules = commonVerbs(ours.Rules, b[place].Rules); ours.Rules != nil {
			both = append(both, ours)
		}
	}
	return both
}

// commonVerbs intersects two lists of kubebuilder markers.
func commonVerbs(a, b []string) []string {
	const separator = ",verbs="
	theirs := map[string][]string{}
	for _, marker := range b {
		target, verbs, _ := strings.Cut(marker, separator)
		theirs[target] = strings.Split(verbs, ";")
	}
	var common []string
	for _, marker := range a {
		target, verbs, _ := strings.Cut(marker, separator)
		kept := slices.DeleteFunc(strings.Split(verbs, ";"), func(verb string) bool { return !slices.Contains(theirs[target], verb) })
		if len(kept) > 0 {
			common = append(common, target+separator+strings.Join(kept, ";"))
		}
	}
	return common
}
