package explore

import (
	"cmp"
	"fmt"
	"slices"

	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const upgradeVariation = "upgrade"

// upgrade plays the scenario so far on the previous release, and the rest of it on the new one. The expectations
// were written for neither that release nor that past, so the comparison with a fresh install judges alone.
func upgrade(c *checkpoint) {
	if !c.history.HasPrevious || hasStep(c.scenario, scenario.Step.Upgrades) {
		return
	}
	at, base := endOfAct(c.scenario.Steps, c.act), *c.scenario
	base.Steps = slices.Concat(c.inputs(0, at), []scenario.Step{{At: base.At, Verb: verbs.Upgrade{}}}, c.inputs(at, len(base.Steps)))
	added := c.add("")
	added.base, added.keep, added.checks, added.risk = &base, len(base.Steps), c.compared("").checks, risk(min(len(c.children), 1))
}

// inputs returns those of some steps that give the controller something to do, with time for its timers.
func (s *survey) inputs(from, to int) []scenario.Step {
	timed := min(max(s.transient, from), to)
	steps := slices.Concat(s.scenario.Steps[from:timed], withLongWaits(s.scenario.Steps[timed:to], s.longWait))
	for i := range steps {
		steps[i].Warns = ""
	}
	return slices.DeleteFunc(steps, func(step scenario.Step) bool { return step.Expects() || isFault(step) || step.Rejected != nil })
}

// afterUpgrade leaves out, for a scenario that upgrades, the plans that would only test the previous release.
func (s *survey) afterUpgrade(plans []plan) []plan {
	at := slices.IndexFunc(s.original.Steps, scenario.Step.Upgrades)
	return slices.DeleteFunc(plans, func(p plan) bool { return p.step <= at && p.sort != asWritten })
}

// faultsUpgrade reports whether a step of the plan is an upgrade whose start-up the plan refuses a call.
func (p plan) faultsUpgrade(step int) bool {
	steps := p.scenario().Steps
	return step > 0 && steps[step].Upgrades() && isFault(steps[step-1])
}

// noteUnplayedUpgrade says why an upgrade was not tried, since nothing else would try it. The caller holds the mutex.
func (e *exploration) noteUnplayedUpgrade(p plan, result verdict.Result) {
	why := result.Reason
	if at := slices.IndexFunc(result.Findings, isError); at >= 0 {
		why = cmp.Or(why, result.Findings[at].Message)
	}
	for _, note := range append(slices.Clip(result.Notes), fmt.Sprint("the upgrade was not tried: ", why)) {
		e.notes[note] = append(e.notes[note], p.name)
	}
}
