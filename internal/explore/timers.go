package explore

import (
	"context"
	"time"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// timetable is what a controller's own timers do to a scenario.
type timetable struct {
	// transient is the first acting step whose state at rest would pass by itself, as when a controller
	// waits out a refusal; or else the number of steps. A fault shifts the timetable, so a correct
	// controller may never show such a state.
	transient int
	// patience is a wait that outlasts the timers which the scenario is about.
	patience time.Duration
}

const (
	// roundGap is the pause that ends one round of a controller's work.
	roundGap = time.Second
	// periodicRounds is how many rounds of work that recurs are looked at. The rest are taken to be alike.
	periodicRounds = 3
)

// timetableOf plays a scenario with a long wait after each step, and notes what moves meanwhile.
func (e *exploration) timetableOf(ctx context.Context, written *survey) timetable {
	s := written.scenario
	var waits time.Duration
	for _, step := range s.Steps {
		if step.Wait != nil {
			waits += *step.Wait
		}
	}
	longest := max(waits, 2*time.Hour)
	if written.history.Clock == history.Real {
		longest = max(waits, time.Second)
	}
	found := timetable{transient: len(s.Steps), patience: longest}

	lingering := *s
	lingering.Steps, lingering.Checks = nil, nil
	lingersAfter := map[int]int{}
	for i, step := range s.Steps {
		lingering.Steps = append(lingering.Steps, step)
		if act := actOf(s.Steps, i); act >= 0 && !s.Steps[act].NoSettle && i+1 == endOfAct(s.Steps, act) {
			lingersAfter[len(lingering.Steps)] = act
			lingering.Steps = append(lingering.Steps, scenario.Step{At: step.At, Wait: &longest})
		}
	}
	result := e.run(ctx, verdict.Job{Scenario: &lingering, Seed: e.options.Seed, SkipProbes: true, KeepHistory: true})
	if result.History == nil {
		return found
	}
	for i := range lingering.Steps {
		act, lingers := lingersAfter[i]
		if !lingers {
			continue
		}
		rounds := roundsIn(result.History, i)
		if len(rounds) == 0 {
			continue
		}
		found.transient = act
		// Work that recurs for ever cannot be outlasted, and hours of it would slow every plan.
		if len(rounds) > 2*periodicRounds && rounds[len(rounds)-1] > longest*3/4 {
			found.patience = max(waits, ((rounds[periodicRounds-1] + rounds[periodicRounds]) / 2).Round(time.Second))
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
		case entry.Change != nil && !kube.KeyOf(entry.Change.Object).IsChatter(), entry.Call != nil && entry.Call.IsEffect():
			if len(rounds) == 0 || entry.At-last >= roundGap {
				rounds = append(rounds, entry.At-began)
			}
			last = entry.At
		}
	}
	return rounds
}
