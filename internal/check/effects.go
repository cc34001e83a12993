package check

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func judgeEffects(e Evidence) Outcome {
	if e.FaultFree && e.Baseline != nil {
		return Outcome{Findings: e.Baseline.Effects(e.History)}
	}
	return againstBaseline(e, scenario.CheckEffects, (*Baseline).Effects)
}

type route struct{ mock, name string }

func (r route) compare(other route) int {
	return cmp.Or(cmp.Compare(r.mock, other.mock), cmp.Compare(r.name, other.name))
}

// effectLog is the external effects of one run.
type effectLog struct {
	effects map[route][]effect
	// checkpoints holds the entry of each step's checkpoint.
	checkpoints map[int]int
	// reached is the last phase that the run completed.
	reached int
}

type effect struct {
	entry int
	// phase is the step under way, or afterSteps or inCleanup.
	phase      int
	controller string
}

const (
	afterSteps = math.MaxInt - 1
	inCleanup  = math.MaxInt
)

func (b *Baseline) effectsOf(h *history.History) effectLog {
	l := effectLog{effects: map[route][]effect{}, checkpoints: map[int]int{}, reached: history.BeforeSteps}
	phase, probing := history.BeforeSteps, false
	for i := range h.Entries {
		entry := &h.Entries[i]
		if phase = max(phase, entry.Step); entry.Step == history.AfterSteps {
			phase = max(phase, afterSteps)
		}
		switch {
		case model.IsMark(entry, history.CleanupBegan):
			phase = inCleanup
		case model.IsMark(entry, history.CleanupEnded):
			if len(leftovers(model.New(h).Advance(i))) == 0 {
				l.reached = inCleanup
			}
		case model.IsMark(entry, history.ProbeBegan, history.ProbeEnded):
			probing = entry.Mark.Kind == history.ProbeBegan
		case model.IsMark(entry, history.Checkpoint):
			l.checkpoints[entry.Step] = i
		case entry.Call != nil && entry.Call.IsEffect() && !probing:
			if to := (route{entry.Call.Mock, entry.Call.Route}); !b.states.CallsPeriodically(to.mock, to.name) {
				l.effects[to] = append(l.effects[to], effect{i, phase, entry.Controller})
			}
		}
		if phase < afterSteps {
			l.reached = phase
		}
	}
	return l
}

// count returns the effects on a route up to a phase. What followed the last step counts with it.
func (l effectLog) count(to route, phase int) int {
	n := 0
	for _, e := range l.effects[to] {
		if e.phase <= phase || e.phase == afterSteps && phase >= l.reached {
			n++
		}
	}
	return n
}

// Exceeded reports whether a run has already had more effects on some route than any fault-free run
// had in all, so that waiting is pointless.
func (b *Baseline) Exceeded(h *history.History) bool {
	for to, effects := range b.effectsOf(h).effects {
		if !slices.ContainsFunc(b.effects, func(l effectLog) bool { return len(l.effects[to]) >= len(effects) }) {
			return true
		}
	}
	return false
}

// lacksEffect reports whether a run has had fewer effects on some route than every fault-free run had
// at a step's checkpoint.
func (b *Baseline) lacksEffect(h *history.History, step int) bool {
	if len(b.effects) == 0 || len(b.effects[0].effects) == 0 {
		return false
	}
	run := b.effectsOf(h)
	for to := range b.effects[0].effects {
		done := len(run.effects[to])
		if !slices.ContainsFunc(b.effects, func(l effectLog) bool {
			effects := l.effects[to]
			return len(effects) <= done || effects[done].entry > l.checkpoints[b.baseStep(step)]
		}) {
			return true
		}
	}
	return false
}

// Effects reports the routes on which a run had more or fewer effects than the fault-free runs have had
// by the same step.
func (b *Baseline) Effects(h *history.History) []verdict.Finding {
	if len(b.effects) == 0 {
		return nil
	}
	wording := "under the fault, %s of mock %s took effect %s; without it, %s"
	if !hasMark(h, history.FaultFired) {
		wording = "with no fault, %s of mock %s took effect %s; in other runs, %s"
	}
	run := b.effectsOf(h)
	run.reached = b.baseStep(run.reached)
	for _, effects := range run.effects {
		for i := range effects {
			effects[i].phase = b.baseStep(effects[i].phase)
		}
	}
	phase := run.reached
	routes := maps.Clone(run.effects)
	for _, l := range b.effects {
		phase = min(phase, l.reached)
		maps.Copy(routes, l.effects)
	}
	found := newFindings(h)
	for _, to := range slices.SortedFunc(maps.Keys(routes), route.compare) {
		least, most := math.MaxInt, 0
		for _, l := range b.effects {
			least, most = min(least, l.count(to, phase)), max(most, l.count(to, phase))
		}
		finding := verdict.Finding{Check: scenario.CheckEffects, Mock: to.mock, Controller: routes[to][0].controller}
		got, want, entry := run.count(to, phase), 0, len(h.Entries)-1
		switch {
		case got > most:
			finding.Cause, want, entry = "more "+to.name, most, run.effects[to][most].entry
		case got < least:
			finding.Cause, want = "fewer "+to.name, least
		default:
			continue
		}
		finding.Message = fmt.Sprintf(wording, to.name, to.mock, times(got), times(want))
		finding.Diff = []verdict.Difference{{Path: to.name, Want: strconv.Itoa(want), Got: strconv.Itoa(got)}}
		found.add(entry, finding)
	}
	return found.list
}
