package explore

import "github.com/rehearse/rehearse/internal/format/scenario"

// addRivalLabel finds writes that erase what another writer added. The restart makes a controller
// reconcile even if it ignores changes of labels.
func addRivalLabel(c *checkpoint) {
	label := map[string]any{"metadata": map[string]any{"labels": map[string]any{scenario.RivalLabel: "explored"}}}
	for _, child := range c.children {
		c.add(child.String(), patchStep(child.ref, "", label), restartStep)
	}
}
