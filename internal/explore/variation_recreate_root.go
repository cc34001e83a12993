package explore

import "github.com/rehearse/rehearse/internal/format/scenario"

// recreateRoot deletes a root and applies it again: after settling, at once, and with the watch then
// rewound to show the old one terminating.
func recreateRoot(c *checkpoint) {
	for _, root := range c.roots {
		manifest, scripted := c.manifestOf(root.Key)
		if !scripted {
			continue
		}
		gone, again := deletion(root.ref, ""), applyStep(manifest)
		c.add(root.String(), gone, again).probes = c.probesAreCheap()
		c.add(root.String()+" at once", scenario.Step{Verb: gone.Verb, NoSettle: true}, again)
		if len(root.Object.GetFinalizers()) > 0 {
			const actsSinceTerminating = 2
			rewind := scenario.Fault{When: scenario.Trigger{Kind: c.kindName(root.Key.GroupKind()), Nth: actsSinceTerminating}, Do: scenario.FaultRewind}
			c.add(root.String()+" with a rewind", stopStep, gone, startStep, again, faultStep(rewind))
		}
	}
}
