package explore

// takeChildName puts a foreign object under a child's name, before the child is made and in its place.
func takeChildName(c *checkpoint) {
	for _, child := range c.children {
		if !child.Made || child.Reconciled || containsOthers(child.Key) || c.stableName(child.Key) == "" {
			continue
		}
		foreign := c.foreignObject(child.Object, child.Key)
		if !c.previous.has(child.Key) {
			c.applyBefore(foreign)
		}
		if len(child.Object.GetFinalizers()) == 0 {
			c.add(child.String(), stopStep, deletion(child.ref, ""), applyStep(foreign), startStep).probes = c.probesAreCheap()
		}
	}
}
