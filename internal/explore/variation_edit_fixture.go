package explore

import (
	"encoding/base64"
	"slices"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/explore/edit"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// mostLeaves is how many values of one fixture or child are edited.
const mostLeaves = 2

// editFixture changes each fixture that a main root names, to find one that is read and not watched. It needs
// the virtual clock.
func editFixture(c *checkpoint) {
	if !c.probesAreCheap() {
		return
	}
	for _, root := range c.mainRoots() {
		spec := edit.Leaves(model.Content(root.Object))
		for _, fixture := range c.fixtures {
			if !slices.ContainsFunc(spec, func(leaf edit.Leaf) bool { return leaf.Value == fixture.Key.Name }) || fixture.Object.Object["immutable"] == true {
				continue
			}
			leaves := slices.DeleteFunc(edit.Leaves(model.Content(fixture.Object)), func(leaf edit.Leaf) bool {
				return !diff.Covers("data", leaf.Path) && !diff.Covers("spec", leaf.Path) || leaf.Other() == nil
			})
			for _, leaf := range leaves[:min(len(leaves), mostLeaves)] {
				change := editStep(fixture.ref, "edit "+leaf.Path+" of "+fixture.String(), leaf.Set(editedValue(fixture, leaf)))
				c.addMissedEvent(fixture.String()+" "+leaf.Path, change).tentative = true
			}
		}
	}
}

// editedValue returns what a user might write in a leaf's place. It repeats no text, which may be secret.
func editedValue(t target, leaf edit.Leaf) any {
	const longestNumber = 8
	text, isText := leaf.Value.(string)
	switch {
	case diff.IsSecret(t.Key, leaf.Path):
		return base64.StdEncoding.EncodeToString([]byte(edit.Word))
	case !isText || len(text) <= longestNumber:
		return leaf.Other()
	}
	return edit.Word
}
