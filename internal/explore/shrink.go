package explore

import (
	"context"
	"slices"
	"time"

	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// reproduction is a scenario with a run of it that shows a finding.
type reproduction struct {
	scenario *scenario.Scenario
	finding  verdict.Finding
	history  *history.History
}

// reproduce runs a scenario, and reports whether it shows a finding of the same cause. It does not
// count if the scenario is broken in itself, by a step that cannot work or a fault that never fires.
func (e *exploration) reproduce(ctx context.Context, s *scenario.Scenario, like verdict.Finding) (reproduction, bool) {
	result := e.run(ctx, verdict.Job{Scenario: s, Seed: e.options.Seed, SkipProbes: like.Check != scenario.CheckIdempotent, KeepHistory: true})
	i := slices.IndexFunc(result.Findings, sameCause(like))
	broken := slices.ContainsFunc(result.Findings, func(finding verdict.Finding) bool {
		return finding.Check == scenario.CheckExpect && like.Check != scenario.CheckExpect
	})
	if i < 0 || broken || result.Unfired || result.History == nil {
		return reproduction{}, false
	}
	return reproduction{s, result.Findings[i], result.History}, true
}

// shrinker takes parts out of a reproduction for as long as its finding stays.
type shrinker struct {
	*exploration
	best     reproduction
	deadline time.Time
}

// longestShrink bounds the shrinking of one finding, which on the real clock could take minutes.
const longestShrink = 20 * time.Second

func (e *exploration) shrink(ctx context.Context, confirmed reproduction) reproduction {
	s := shrinker{exploration: e, best: confirmed, deadline: time.Now().Add(longestShrink)}

	// Big cuts come first, since they usually work and then save many small ones.
	if step := s.best.finding.Step; step >= 0 {
		s.dropSteps(ctx, func(i int, _ scenario.Step) bool { return i > step })
	}
	s.dropSteps(ctx, func(_ int, step scenario.Step) bool { return step.Expects() })
	for shrunk := true; shrunk; {
		shrunk = false
		for at := len(s.best.scenario.Steps) - 1; at >= 0; at-- {
			shrunk = s.dropSteps(ctx, func(i int, _ scenario.Step) bool { return i == at }) || shrunk
		}
		for at := len(s.best.scenario.Given) - 1; at >= 0; at-- {
			smaller := *s.best.scenario
			smaller.Given = slices.Delete(slices.Clone(smaller.Given), at, at+1)
			shrunk = s.attempt(ctx, &smaller) || shrunk
		}
	}
	return s.best
}

func (s *shrinker) dropSteps(ctx context.Context, drop func(int, scenario.Step) bool) bool {
	smaller := *s.best.scenario
	smaller.Steps = nil
	for i, step := range s.best.scenario.Steps {
		if !drop(i, step) {
			smaller.Steps = append(smaller.Steps, step)
		}
	}
	return len(smaller.Steps) > 0 && len(smaller.Steps) < len(s.best.scenario.Steps) && s.attempt(ctx, &smaller)
}

func (s *shrinker) attempt(ctx context.Context, smaller *scenario.Scenario) bool {
	if ctx.Err() != nil || time.Now().After(s.deadline) || !wellFormed(smaller) {
		return false
	}
	shown, same := s.reproduce(ctx, smaller, s.best.finding)
	if same && s.stillValid(ctx, shown) {
		s.best = shown
		return true
	}
	return false
}

// wellFormed reports whether a scenario with steps taken out is still valid: a fault
// has a step to act on, and each stop is followed by a start.
func wellFormed(s *scenario.Scenario) bool {
	stopped := 0
	for _, step := range s.Steps {
		if scenario.Is[verbs.Stop](step) {
			stopped++
		}
		if scenario.Is[verbs.Start](step) {
			if stopped--; stopped < 0 {
				return false
			}
		}
	}
	last := s.Steps[len(s.Steps)-1]
	return stopped == 0 && (!isFault(last) || !last.Verb.Traits().Prepares)
}

// stillValid reports whether a failed expectation is still the controller's doing, rather than that of a
// step which was taken out.
func (s *shrinker) stillValid(ctx context.Context, shown reproduction) bool {
	finding := shown.finding
	if finding.Check != scenario.CheckExpect && finding.Check != scenario.CheckRecovers {
		return true
	}
	if finding.Entry >= 0 {
		if mark := shown.history.Entries[finding.Entry].Mark; mark != nil && mark.Kind == history.Checkpoint {
			return true // It comes from a comparison, which has its own fault-free runs.
		}
	}
	faultFree := withoutFaults(shown.scenario)
	if faultFree.Checks = nil; len(faultFree.Steps) == len(shown.scenario.Steps) {
		faultFree.Seed = s.original.Seed
	}
	result := s.run(ctx, verdict.Job{Scenario: faultFree, Seed: s.options.Seed, SkipProbes: true})
	return result.Verdict != verdict.Error && !slices.ContainsFunc(result.Findings, endsRun)
}
