package explore

import (
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/explore/edit"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// mostEdits is how many edits of one kind's spec are tried with no budget. The rest belong to the last tier.
const mostEdits = 40

// editSpec changes one field of a root and changes it back. It also judges the scenario's own edits.
func editSpec(c *checkpoint) {
	if slices.ContainsFunc(model.RootEdits(c.history), func(e model.UserEdit) bool { return e.Step == c.act }) && !c.hasFaultOrRace(c.act) {
		c.add("as written").checks = []scenario.Check{scenario.CheckConverges}
	}
	for _, root := range c.mainRoots() {
		edits, accepts := c.editsOf(root)
		for made := 0; made < mostEdits && len(edits) > 0; edits = edits[1:] {
			if accepts(edits[0]) {
				c.addEdit(root, edits[0])
				made++
			}
		}
		c.furtherEdits = append(c.furtherEdits, func(yield func(plan) bool) {
			further := *c
			further.variation = "edit-spec"
			for _, e := range edits {
				if further.plans = nil; accepts(e) && !yield(*further.addEdit(root, e)) {
					return
				}
			}
		})
	}
}

// editsOf returns a root's edits, and a test of whether its CRD allows one.
func (c *checkpoint) editsOf(root target) ([]edit.Edit, func(edit.Edit) bool) {
	subject, crd, found := c.editable(root)
	if !found {
		return nil, nil
	}
	edits, fields := edit.All(subject)
	c.specFields[root.Key.Kind] = fields
	allows := lint.Updates(crd, root.Object.GroupVersionKind().Version)
	whole := func(content map[string]any) *kube.Object {
		object := root.Object.DeepCopy()
		object.Object["spec"] = content["spec"]
		return object
	}
	return edits, func(e edit.Edit) bool { return e.IsConfigured() || allows(whole(subject.Stored), whole(e.Result())) }
}

func (c *checkpoint) addEdit(root target, e edit.Edit) *plan {
	added := c.add(root.String()+": "+e.Name, c.afterTimers(editStep(root.ref, e.Name, e.Do), editStep(root.ref, "undo that", e.Undo))...)
	added.checks, added.edited, added.tentative = []scenario.Check{scenario.CheckConverges}, editedField{root.Key.Kind, e.Field}, true
	// The server may let a field go only one way.
	oneWay := *added
	oneWay.ending = added.ending[:len(added.ending)-1]
	added.instead = &oneWay
	return added
}
