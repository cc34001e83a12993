package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
)

// Baseline is how a scenario goes with no fault. It is never changed, so runs can share it.
type Baseline struct {
	states  *equiv.Reference
	effects []effectLog
	// mostGenerated is how many objects with generated names the controllers ever had at once.
	mostGenerated map[schema.GroupKind]int
	// recreated holds the kinds of which a controller deleted an object and created it again.
	recreated map[kindInStep]bool
	keeping   keeping
	// steps maps the judged runs' steps to the fault-free runs'. When it is nil they are equal.
	steps map[int]int
}

type kindInStep struct {
	step int
	kind schema.GroupKind
}

// NewBaseline learns from fault-free runs of one scenario. What varies between them is not compared,
// so they should differ in their seeds and in their time of day.
func NewBaseline(faultFree ...*history.History) *Baseline {
	b := &Baseline{states: equiv.NewReference(faultFree), mostGenerated: map[schema.GroupKind]int{}, recreated: map[kindInStep]bool{}}
	b.keeping = keepingOf(faultFree)
	for _, h := range faultFree {
		b.effects = append(b.effects, b.effectsOf(h))
		eachRecreated(h, func(at int, key kube.Key) { b.recreated[kindInStep{h.Entries[at].Step, key.GroupKind()}] = true })
		eachGenerated(h, func(_ int, made kube.Key, count int) {
			b.mostGenerated[made.GroupKind()] = max(b.mostGenerated[made.GroupKind()], count)
		})
	}
	return b
}

// Renumbered returns the baseline for a scenario that has fault steps which the fault-free runs
// lacked. Steps maps the index of each of its other steps to that step's index in those runs.
func (b *Baseline) Renumbered(steps map[int]int) *Baseline {
	renumbered := *b
	renumbered.steps = steps
	return &renumbered
}

// baseStep returns the fault-free runs' index of a judged run's step. A fault step counts with the one before.
func (b *Baseline) baseStep(step int) int {
	if b.steps == nil || step < 0 || step >= afterSteps {
		return step
	}
	if base, found := b.steps[step]; found {
		return base
	}
	return b.baseStep(step - 1)
}

// Differs reports whether a run has yet to converge on the baseline's checkpoint of a step: its
// state differs, or an effect is missing.
func (b *Baseline) Differs(h *history.History, step int) bool {
	if onlyUpgrades(h) {
		return slices.ContainsFunc(b.acrossUpgrade(h, step, len(h.Entries)), equiv.Mismatch.WorthWaiting)
	}
	return b.lacksEffect(h, step) ||
		slices.ContainsFunc(b.states.Compare(b.baseStep(step), model.New(h).Advance(len(h.Entries))), equiv.Mismatch.WorthWaiting)
}

// EndState returns the state after the last step, in a form that can be compared between backends.
func EndState(h *history.History) map[string]map[string]string {
	return equiv.Export(model.New(h).Advance(model.EndOfSteps(h)))
}
