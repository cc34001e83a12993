package explore

import (
	"slices"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// manyRetries is more retries than a back-off makes in the time that a fault is given to heal.
const manyRetries = 1000

// deleteBeforeFinalizer deletes a new root while the write that adds its finalizer keeps failing, if
// the controller had by then made something that only the finalizer would remove.
func deleteBeforeFinalizer(c *checkpoint) {
	for _, root := range c.roots {
		if c.act >= 0 && !c.previous.has(root.Key) {
			c.refuseFinalizer(root)
		}
	}
}

func (c *checkpoint) refuseFinalizer(root target) {
	sites := slices.DeleteFunc(c.sites(), func(at site) bool { return at.before != c.act || at.entry.Step < c.act })
	finalizer := slices.IndexFunc(sites, func(at site) bool {
		return at.writes(func(w history.Write) bool {
			return w.Before != nil && w.After.GetUID() == root.Object.GetUID() && len(w.After.GetFinalizers()) > len(w.Before.GetFinalizers())
		})
	})
	if finalizer < 0 {
		return
	}
	makesUnowned := func(at site) bool {
		return at.writes(func(w history.Write) bool { return w.Before == nil && len(w.After.GetOwnerReferences()) == 0 })
	}
	// Effects are only counted, so the count must be this root's, and must not need the refused write.
	countable := slices.ContainsFunc(sites[:finalizer], site.isEffect) && !slices.ContainsFunc(sites[finalizer:], site.isEffect) &&
		!slices.ContainsFunc(c.items(), func(item model.Item) bool { return item.Reconciled && item.Key != root.Key })
	if !countable && !slices.ContainsFunc(sites[:finalizer], makesUnowned) {
		return
	}
	refusal := scenario.Fault{When: sites[finalizer].when, Do: scenario.FaultError, Times: manyRetries}
	added := c.add(root.String(), faultStep(refusal), c.scenario.Steps[c.act], deletion(root.ref, ""))
	if added.keep = c.act; countable {
		added.checks = []scenario.Check{scenario.CheckEffects}
	}
}

func (at site) isEffect() bool { return at.entry.Call != nil && at.entry.Call.IsEffect() }

// writes reports whether the call created or changed an object for which test holds.
func (at site) writes(test func(history.Write) bool) bool {
	return at.entry.Request != nil && slices.ContainsFunc(at.entry.Request.Writes, func(w history.Write) bool { return w.After != nil && test(w) })
}
