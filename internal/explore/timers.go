package explore

import (
	"context"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// timers is what a controller's own timers do to a scenario.
type timers struct {
	// transient is the first acting step whose state at rest later changes by itself, as after a
	// RequeueAfter; or else the number of steps. A fault shifts the timers, so a correct controller
	// may never show such a state.
	transient int
	// longWait is a wait that outlasts the timers which the scenario is about.
	longWait time.Duration
}

const (
	// roundGap is the pause that ends one round of a controller's work.
	roundGap = time.Second
	// periodicRounds is how many rounds of work that recurs are looked at. The rest are taken to be alike.
	periodicRounds = 3
)

// measureTimers plays a scenario with a long wait after each step, and notes what moves meanwhile.
func (e *exploration) measureTimers(ctx context.Context, written *survey) timers {
	s := written.scenario
	var waits time.Duration
	for _, step := range s.Steps {
		if scenario.Is[verbs.Wait](step) {
			waits += step.Verb.Traits().Waits
		}
	}
	longest := max(waits, 2*time.Hour)
	if written.history.Clock == history.Real {
		longest = max(waits, time.Second)
	} else if slices.ContainsFunc(slices.Concat(e.result.Findings, e.result.Waived), check.IsHotLoop) {
		// Two hours of it would take minutes to play.
		longest = max(waits, time.Minute)
		e.note("because of the hot loop, timers of more than a minute were not waited for")
	}
	found := timers{transient: len(s.Steps), longWait: longest}

	slowed := *s
	slowed.Steps, slowed.Checks = nil, nil
	waitsAfter := map[int]int{}
	for i, step := range s.Steps {
		slowed.Steps = append(slowed.Steps, step)
		if act := actOf(s.Steps, i); act >= 0 && !s.Steps[act].NoSettle && i+1 == endOfAct(s.Steps, act) {
			waitsAfter[len(slowed.Steps)] = act
			slowed.Steps = append(slowed.Steps, scenario.Step{At: step.At, Verb: verbs.Wait{For: longest}})
		}
	}
	result := e.run(ctx, verdict.Job{Scenario: &slowed, Seed: e.options.Seed, SkipProbes: true, KeepHistory: true})
	if result.History == nil {
		return found
	}
	for i := range slowed.Steps {
		act, isWait := waitsAfter[i]
		if !isWait {
			continue
		}
		rounds := roundsIn(result.History, i)
		if len(rounds) == 0 {
			continue
		}
		found.transient = act
		// Work that recurs for ever cannot be outlasted, and hours of it would slow every plan.
		if len(rounds) > 2*periodicRounds && rounds[len(rounds)-1] > longest*3/4 {
			found.longWait = max(waits, ((rounds[periodicRounds-1] + rounds[periodicRounds]) / 2).Round(time.Second))
		}
		break
	}
	return found
}

// roundsIn returns when, from the start of a step, each round of changes and effects began.
func roundsIn(h *history.History, step int) []time.Duration {
	var rounds []time.Duration
	var began, last time.Duration
	for _, entry := range h.Entries {
		switch {
		case entry.Step != step:
		case entry.Mark != nil && entry.Mark.Kind == history.StepBegan:
			began = entry.At
		case entry.Change != nil && !kube.IsEventOrLock(entry.Change.Object), entry.Call != nil && entry.Call.IsEffect():
			if len(rounds) == 0 || entry.At-last >= roundGap {
				rounds = append(rounds, entry.At-began)
			}
			last = entry.At
		}
	}
	return rounds
}
