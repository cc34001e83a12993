package explore

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
)

// persistently is more retries than a back-off makes in the time that a fault is given to heal.
const persistently = 1000

// deleteUnguarded deletes a new root while its finalizer is being refused, if the controller had
// by then made something that only the finalizer would remove.
func (p *point) deleteUnguarded(root check.Holding, ref scenario.Ref) {
	sites := slices.DeleteFunc(p.sites(), func(at site) bool { return at.before != p.act || at.entry.Step < p.act })
	guard := slices.IndexFunc(sites, func(at site) bool {
		return at.writes(func(w history.Write) bool {
			return w.Before != nil && w.After.GetUID() == root.Object.GetUID() && len(w.After.GetFinalizers()) > len(w.Before.GetFinalizers())
		})
	})
	if guard < 0 {
		return
	}
	makesUnowned := func(at site) bool {
		return at.writes(func(w history.Write) bool { return w.Before == nil && len(w.After.GetOwnerReferences()) == 0 })
	}
	// Effects are only counted, so the count must be this root's, and must not need the refused write.
	countable := slices.ContainsFunc(sites[:guard], site.isEffect) && !slices.ContainsFunc(sites[guard:], site.isEffect) &&
		!slices.ContainsFunc(p.inventory[p.act], func(h check.Holding) bool { return h.Reconciled && h.Key != root.Key })
	if !countable && !slices.ContainsFunc(sites[:guard], makesUnowned) {
		return
	}
	refusal := scenario.Fault{When: sites[guard].when, Do: scenario.FaultError, Times: persistently}
	unguarded := p.add(fmt.Sprintf("%s deleted before its finalizer", place(ref)), faultStep(refusal), p.scenario.Steps[p.act], deletion(ref, ""))
	if unguarded.keep = p.act; countable {
		unguarded.checks = []scenario.Check{scenario.CheckEffects}
	}
}

func (at site) isEffect() bool { return at.entry.Call != nil && at.entry.Call.IsEffect() }

// writes reports whether the call left some object in being for which test holds.
func (at site) writes(test func(history.Write) bool) bool {
	return at.entry.Request != nil && slices.ContainsFunc(at.entry.Request.Writes, func(w history.Write) bool { return w.After != nil && test(w) })
}
