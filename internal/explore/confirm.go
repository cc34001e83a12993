package explore

import (
	"context"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const (
	// attempts is how often a failure is rerun before it is given up as unconfirmed.
	attempts = 3
	// otherSeeds is how many other orders of events must show a finding, for it to be taken as steady.
	otherSeeds = 2
	// reruns is how often a replay is run to confirm it. One whose plan was not steady gets twice as many.
	reruns = 3
	// raceSeeds is how many fault-free runs look for a race. The real clock gets half.
	raceSeeds = 20
)

// confirm turns a group of failures into a finding with a replay. If a race that needs no fault shows the same, that
// is a finding of its own, and a fault is blamed only where it gives the finding every time.
func (e *exploration) confirm(ctx context.Context, group []*failure) []verdict.Finding {
	f := group[0]
	first := f.occurrences[0]
	replay := verdict.Replay{Plan: first.plan.id(), Plans: len(f.plans)}
	var findings []verdict.Finding
	if !slices.ContainsFunc(group, func(member *failure) bool { return !e.isKnown(member.finding()) }) {
		findings = append(findings, e.withReplay(e.asFound(first), replay))
	} else if findings = e.blame(ctx, f, replay); len(findings) == 0 {
		replay.Unconfirmed = true
		findings = append(findings, e.withReplay(e.asFound(first), replay))
	}
	for _, other := range group[1:] {
		also := other.finding()
		also.Entry = -1
		findings[0].Also = append(findings[0].Also, also)
	}
	return findings
}

// asFound returns an occurrence with no rerun. That of a warning about fault-free runs is one of those runs.
func (e *exploration) asFound(o occurrence) reproduction {
	s := e.pinned(o.plan)
	if seed := o.finding.FaultFreeSeed; seed != nil {
		s = withoutFaults(s)
		s.Seed = seed
		return reproduction{s, o.finding, nil}
	}
	return reproduction{s, o.finding, o.history}
}

// blame returns what reruns show of a failure: a finding under its fault, a race, both or nothing.
func (e *exploration) blame(ctx context.Context, f *failure, replay verdict.Replay) (findings []verdict.Finding) {
	if first := e.asFound(f.occurrences[0]); first.finding.FaultFreeSeed != nil {
		first.finding.Cause = strings.TrimSuffix(first.finding.Cause, verdict.RaceSuffix)
		return e.findRace(ctx, first, replay)
	}
	var unsteady *reproduction
	var race []verdict.Finding
	for attempt := 0; attempt < len(f.occurrences) || attempt < attempts && unsteady == nil && race == nil; attempt++ {
		o := f.occurrences[attempt%len(f.occurrences)]
		shown, repeated := e.reproduce(ctx, e.pinned(o.plan), o.finding)
		if repeated {
			if without, same := e.reproduceWithoutFaults(ctx, shown); same {
				shown = without
			}
			if times, ran := e.rerun(ctx, shown, seedsAfter(*shown.scenario.Seed, otherSeeds)); len(times) == ran {
				replay.Plan = o.plan.id()
				return append([]verdict.Finding{e.smallestReplay(ctx, shown, replay, reruns)}, race...)
			}
			if unsteady == nil {
				unsteady, replay.Plan = &shown, o.plan.id()
			}
		}
		if attempt == 0 {
			race = e.findRace(ctx, e.asFound(o), replay)
		}
	}
	if race != nil || unsteady == nil {
		return race
	}
	return []verdict.Finding{e.smallestReplay(ctx, *unsteady, replay, 2*reruns)}
}

func (e *exploration) reproduceWithoutFaults(ctx context.Context, shown reproduction) (reproduction, bool) {
	plain := faultFree(shown)
	if steps := len(plain.scenario.Steps); steps == 0 || steps == len(shown.scenario.Steps) {
		return shown, false
	}
	return e.reproduce(ctx, plain.scenario, plain.finding)
}

// faultFree returns what a reproduction would be with no fault. A false expectation is then not a matter of recovery.
func faultFree(shown reproduction) reproduction {
	shown.scenario = withoutFaults(shown.scenario)
	if step, isExpectation := strings.CutPrefix(shown.finding.Cause, string(scenario.CheckRecovers)+" "); isExpectation {
		shown.finding.Check, shown.finding.Cause = scenario.CheckExpect, string(scenario.CheckExpect)+" "+step
	}
	return shown
}

// findRace runs a scenario without its faults under many seeds, and returns a finding if some of them show it.
func (e *exploration) findRace(ctx context.Context, like reproduction, replay verdict.Replay) []verdict.Finding {
	if like = faultFree(like); len(like.scenario.Steps) == 0 {
		return nil
	}
	seeds := raceSeeds
	if e.result.Clock == history.Real {
		seeds /= 2
	}
	times, ran := e.rerun(ctx, like, seedsAfter(*like.scenario.Seed-1, seeds))
	if len(times) == 0 {
		return nil
	}
	best := times[0]
	if len(times) == ran {
		return []verdict.Finding{e.smallestReplay(ctx, best, replay, reruns)}
	}
	replay.Race, replay.Shown, replay.Reruns = true, len(times), ran
	for _, candidate := range times[:min(len(times), attempts)] {
		if candidate.history.Clock == history.Virtual && !replay.Forced && e.isForced(ctx, candidate) {
			if best, replay.Forced = e.shrink(ctx, candidate), true; !e.isForced(ctx, best) {
				best = candidate
			}
		}
	}
	if !replay.Forced && len(best.finding.Diff) > 0 && isValueDifference(best.finding) {
		best.finding.Severity = verdict.SeverityWarning
		best.finding.Detail = "This is only a warning: no order of events forces it, so the controller may choose the value at random."
	}
	return []verdict.Finding{e.withReplay(best, replay)}
}

func isValueDifference(finding verdict.Finding) bool {
	return finding.Check == scenario.CheckRecovers && strings.Contains(finding.Cause, "|differs in ")
}

// isForced reports whether a reproduction's own seed gives its finding every time.
func (e *exploration) isForced(ctx context.Context, shown reproduction) bool {
	times, _ := e.rerun(ctx, shown, slices.Repeat([]int64{*shown.scenario.Seed}, 2*reruns))
	return len(times) == 2*reruns
}

// smallestReplay shrinks a reproduction and reruns it. If that has made it flaky, the whole one is kept.
func (e *exploration) smallestReplay(ctx context.Context, whole reproduction, replay verdict.Replay, reruns int) verdict.Finding {
	best, seeds := e.shrink(ctx, whole), slices.Repeat([]int64{*whole.scenario.Seed}, reruns)
	times, ran := e.rerun(ctx, best, seeds)
	if len(times) < ran && best.scenario != whole.scenario {
		if wholeTimes, wholeRan := e.rerun(ctx, whole, seeds); len(wholeTimes) > len(times) {
			best, times, ran = whole, wholeTimes, wholeRan
		}
	}
	replay.Shown, replay.Reruns = len(times), ran
	return e.withReplay(best, replay)
}

// rerunIfRacy gives the errors that seem steady many more reruns, if another error has shown that the controller
// has a race. A fault that only makes that race likely would pass the usual few. An error that needs no fault is rerun
// only if a race breaks the same check.
func (e *exploration) rerunIfRacy(ctx context.Context, findings []verdict.Finding) []verdict.Finding {
	isRace := func(f verdict.Finding) bool { return f.IsError() && f.Replay.Shown < f.Replay.Reruns }
	if e.result.Clock == history.Real || !slices.ContainsFunc(findings, isRace) {
		return findings
	}
	for _, f := range findings {
		replay := f.Replay
		suspect := e.options.NoShortcuts || hasStep(replay.Scenario, isFault) ||
			slices.ContainsFunc(findings, func(other verdict.Finding) bool { return isRace(other) && other.Check == f.Check })
		if suspect && f.IsError() && !isRace(f) && replay.Reruns > 0 {
			times, ran := e.rerun(ctx, reproduction{scenario: replay.Scenario, finding: f}, slices.Repeat([]int64{*replay.Scenario.Seed}, raceSeeds))
			replay.Shown, replay.Reruns = replay.Shown+len(times), replay.Reruns+ran
		}
	}
	return findings
}

// rerun plays a scenario under each seed. It returns the runs that showed the finding, and how many
// runs the budget had time for.
func (e *exploration) rerun(ctx context.Context, like reproduction, seeds []int64) (times []reproduction, ran int) {
	results := make([]*reproduction, len(seeds))
	var workers errgroup.Group
	workers.SetLimit(e.options.Parallel)
	for i, seed := range seeds {
		workers.Go(func() error {
			seeded := *like.scenario
			seeded.Seed = &seed
			if shown, same := e.reproduce(ctx, &seeded, like.finding); same || ctx.Err() == nil {
				results[i] = &shown
			}
			return nil
		})
	}
	_ = workers.Wait() // No worker returns an error.
	for _, shown := range results {
		if shown != nil {
			if ran++; shown.scenario != nil {
				times = append(times, *shown)
			}
		}
	}
	return times, ran
}

func seedsAfter(seed int64, count int) []int64 {
	seeds := make([]int64, count)
	for i := range seeds {
		seeds[i] = seed + 1 + int64(i)
	}
	return seeds
}
