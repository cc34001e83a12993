package explore

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
)

// interleavings is how many other orders of events are tried with no fault.
const interleavings = 40

// random returns the last tier: further edits, other orders of events with no fault, each single fault in another
// order, and each pair of faults. They take turns, and all but the edits come in a seeded order.
func (p *planner) random(firstOrder int) iter.Seq[plan] {
	return func(yield func(plan) bool) {
		random, n := rand.New(rand.NewPCG(uint64(p.seed), 0)), len(p.pool)
		var pairs [][2]int
		for first := range n {
			for second := first; second < n; second++ {
				pairs = append(pairs, [2]int{first, second})
			}
		}
		random.Shuffle(len(pairs), func(i, j int) { pairs[i], pairs[j] = pairs[j], pairs[i] })
		singles, order := random.Perm(n), firstOrder
		nextEdit, stop := iter.Pull(p.furtherEdits)
		defer stop()
		for turn, moreEdits := 0, true; moreEdits || turn < max(interleavings, n, len(pairs)); turn++ {
			var edit plan
			if edit, moreEdits = nextEdit(); moreEdits {
				edit.tier, edit.order = tierRandom, order
				if order++; !yield(edit) {
					return
				}
			}
			var drawn []plan
			if turn < interleavings {
				drawn = append(drawn, p.interleaving(turn))
			}
			if turn < n {
				drawn = append(drawn, p.combine(singles[turn]))
			}
			for _, pair := range pairs[min(2*turn, len(pairs)):min(2*turn+2, len(pairs))] {
				drawn = append(drawn, p.combine(pair[:]...))
			}
			for _, next := range drawn {
				next.tier, next.sort, next.order, next.seed = tierRandom, tierRandom, order, new(int64(next.hash()>>1)^p.seed)
				if order++; !yield(next) {
					return
				}
			}
		}
	}
}

func (p *planner) furtherEdits(yield func(plan) bool) {
	for _, edits := range p.written.furtherEdits {
		for edit := range edits {
			if !yield(edit) {
				return
			}
		}
	}
}

// interleaving is in turn the scenario as written, which its expectations judge, and the form that is compared
// with other runs.
func (p *planner) interleaving(n int) plan {
	name := fmt.Sprintf("order %d with no fault", n+1)
	if s := p.written.scenario; n%2 == 0 || p.tolerant.incomplete {
		return plan{name: name, base: s, keep: len(s.Steps)}
	}
	return p.tolerant.compared(name)
}

func (p *planner) combine(drawn ...int) plan {
	combined := p.tolerant.compared("in another order")
	for _, at := range drawn {
		combined.name += ", " + p.pool[at].name
		combined.inserts, combined.step = slices.Concat(combined.inserts, p.pool[at].inserts), p.pool[at].step
	}
	return combined
}
