package check

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/verdict"
)

// Baseline is how a scenario goes with no fault. It is never changed, so runs can share it.
type Baseline struct {
	// checkpoints holds, by step, the state that each run reached.
	checkpoints map[int][]snapshot
	noise       *noise
	rhythm      rhythm
	ledgers     []ledger
	// ties holds, by step, the random values that must agree.
	ties map[int][]tie
	// mostGenerated is how many objects with generated names the controllers ever had at once.
	mostGenerated map[schema.GroupKind]int
	remade        map[remake]bool
	// steps maps the judged runs' steps to the fault-free runs'. When it is nil they are equal.
	steps map[int]int
}

// NewBaseline learns from fault-free runs of one scenario. Whatever differs between them is noise,
// so they should differ in their seeds and in their time of day.
func NewBaseline(faultFree ...*history.History) *Baseline {
	b := &Baseline{
		checkpoints: map[int][]snapshot{}, rhythm: rhythm{}, ties: map[int][]tie{},
		mostGenerated: map[schema.GroupKind]int{}, remade: map[remake]bool{},
	}
	for _, h := range faultFree {
		b.rhythm.learn(h)
	}
	for _, h := range faultFree {
		w := newWorld(h)
		for _, i := range checkpointsOf(h) {
			step := h.Entries[i].Step
			b.checkpoints[step] = append(b.checkpoints[step], w.advance(i).snapshot())
		}
		b.ledgers = append(b.ledgers, b.ledgerOf(h))
		eachRemade(h, func(at int, did deed) { b.remade[remake{h.Entries[at].Step, did.object.GroupKind()}] = true })
		eachGenerated(h, func(_ int, made kube.Key, count int) {
			b.mostGenerated[made.GroupKind()] = max(b.mostGenerated[made.GroupKind()], count)
		})
	}
	b.noise = learnNoise(b.checkpoints)
	for step, runs := range b.checkpoints {
		b.ties[step] = b.noise.learnTies(runs)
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

// own returns the fault-free runs' index of a judged run's step. A fault step counts with the one before.
func (b *Baseline) own(step int) int {
	if b.steps == nil || step < 0 || step >= afterSteps {
		return step
	}
	if own, found := b.steps[step]; found {
		return own
	}
	return b.own(step - 1)
}

// checkpointsOf returns the entry of the last checkpoint of each step.
func checkpointsOf(h *history.History) []int {
	var all []int
	for i := range h.Entries[:endOfSteps(h)] {
		if !isMark(&h.Entries[i], history.Checkpoint) {
			continue
		}
		if len(all) > 0 && h.Entries[all[len(all)-1]].Step == h.Entries[i].Step {
			all = all[:len(all)-1]
		}
		all = append(all, i)
	}
	return all
}

// Differs reports whether a run has yet to reach the baseline's checkpoint of a step: its present
// state is another, or it owes an effect.
func (b *Baseline) Differs(h *history.History, step int) bool {
	return b.owesEffect(h, step) || len(b.mismatches(newWorld(h).advance(len(h.Entries)), step)) > 0
}

// mismatches compares a world with the checkpoint of a step. To be like any fault-free run will do.
func (b *Baseline) mismatches(w *world, step int) []mismatch {
	runs := b.checkpoints[b.own(step)]
	if len(runs) == 0 {
		return nil
	}
	state := w.snapshot()
	var fewest []mismatch
	for _, run := range runs {
		found := b.rhythm.excuse(b.noise.compare(run, state))
		if len(found) > 1 && b.HasEffects() {
			found = dropSwaps(found)
		}
		if len(found) == 0 {
			return brokenTie(b.ties[b.own(step)], state)
		}
		if fewest == nil || len(found) < len(fewest) {
			fewest = found
		}
	}
	return fewest
}

// Recovers compares the checkpoints that follow a run's first fault with the baseline's, and reports
// the first that differs.
func (b *Baseline) Recovers(h *history.History) []verdict.Finding {
	fault := findMark(h, 0, history.FaultFired)
	w, found := newWorld(h), newFindings(h)
	for _, i := range slices.DeleteFunc(checkpointsOf(h), func(i int) bool { return i < fault }) {
		for _, m := range b.mismatches(w.advance(i), h.Entries[i].Step) {
			found.add(i, m.finding("after the fault healed", "without the fault"))
		}
		if len(found.list) > 0 {
			return found.list
		}
	}
	b.haste(h, found)
	b.surplus(h, found)
	return found.list
}
