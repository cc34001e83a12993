package explore

import (
	"slices"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

// deleteUnwatched deletes one new object of each kind while its watch is down. The informer learns
// of it from the next list, and hands its handlers a tombstone.
// Children come first, since their handlers must read it to find the owner.
func deleteUnwatched(c *checkpoint) {
	add := func(t target, checks ...scenario.Check) {
		if kind := t.Key.GroupKind(); !c.previous.has(t.Key) && len(t.Object.GetFinalizers()) == 0 && slices.Contains(c.watchedKinds(), kind) {
			drop := scenario.Fault{When: scenario.Trigger{Kind: c.kindName(kind)}, Do: scenario.FaultDropWatch}
			c.add(kind.String(), faultStep(drop), deletion(t.ref, "")).checks = checks
		}
	}
	for _, child := range c.children {
		if child.MustRepair && !containsOthers(child.Key) {
			add(child, scenario.CheckRepairs)
		}
	}
	for _, root := range c.roots {
		if c.act >= 0 {
			add(root)
		}
	}
}
