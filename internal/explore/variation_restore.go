package explore

import (
	"slices"

	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// restore backs everything up and brings it back. It then writes again each status that the scenario
// wrote. If that includes a reconciled object's, the states cannot be compared and there is no plan.
func restore(c *checkpoint) {
	steps := []scenario.Step{{Verb: verbs.Restore{}}}
	if c.act >= c.transient {
		// Let the controller's timers fire first, so that they are not taken for effects of the restore.
		steps = slices.Insert(steps, 0, scenario.Step{Verb: verbs.Wait{For: c.longWait}})
	}
	worthwhile := false
	for _, item := range c.items() {
		worthwhile = worthwhile || item.Reconciled || item.Made
		if !item.StatusGiven {
			continue
		}
		ref, found := c.ref(item.Object)
		if !found || item.Reconciled {
			return
		}
		steps[len(steps)-1].NoSettle = true
		status := map[string]any{"status": c.portableValue(item.Object.Object["status"])}
		steps = append(steps, patchStep(ref, "status", status))
	}
	if worthwhile {
		c.add("", steps...).checks = []scenario.Check{scenario.CheckEffects, scenario.CheckRecovers}
	}
}
