package explore

import (
	"slices"

	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// failAllPods plays the scenario so far with pods that never start, to find a status that says Ready all the same.
func failAllPods(c *checkpoint) {
	if len(c.mainRoots()) == 0 || len(c.images()) == 0 || !c.canFailPods() {
		return
	}
	base := withFailingPods(c.scenario, "*")
	base.Steps = slices.DeleteFunc(slices.Clone(base.Steps[:c.act+1]), scenario.Step.Expects)
	added := c.add("", scenario.Step{Verb: verbs.Wait{For: settling}})
	added.base, added.keep, added.checks, added.tentative = base, len(base.Steps), []scenario.Check{scenario.CheckTruthful}, true
}
