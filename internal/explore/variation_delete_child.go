package explore

import "github.com/rehearse/rehearse/internal/format/scenario"

// deleteChild finds missing watches.
func deleteChild(c *checkpoint) {
	for _, child := range c.children {
		if !child.MustRepair || containsOthers(child.Key) {
			continue
		}
		deleted := c.add(child.String(), deletion(child.ref, ""))
		deleted.checks = []scenario.Check{scenario.CheckRepairs}
		if c.previous.has(child.Key) {
			// By now it may be an old revision, or its owner paused. Then even a restart does not recreate it.
			control := *deleted
			control.ending = []scenario.Step{deletion(child.ref, ""), restartStep}
			deleted.control = &control
		}
	}
}
