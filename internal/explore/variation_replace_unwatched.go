package explore

// replaceUnwatched deletes a root and applies it again while its watch is down. The next list shows an update
// with a new UID, which a handler that compares specs or generations passes over.
func replaceUnwatched(c *checkpoint) {
	for _, root := range c.roots {
		// A finalizer would keep the old one there for as long as the controller does not see it.
		if manifest, scripted := c.manifestOf(root.Key); scripted && c.act >= 0 && len(root.Object.GetFinalizers()) == 0 {
			c.addUnwatched(root.Key.GroupKind(), root.String(), deletion(root.ref, ""), applyStep(manifest))
		}
	}
}
