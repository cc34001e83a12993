package explore

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/explore/edit"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// editChild overwrites by hand what the controller put in each new child. If that is not put back, a forced
// reconcile tells a missing watch from a controller that never compares.
func editChild(c *checkpoint) {
	for _, child := range c.children {
		// Little in a pod or a claim can be changed, and a controller need not look at a Job again.
		fixed := slices.Contains([]string{"Pod", "PersistentVolumeClaim", "Job.batch"}, child.Key.GroupKind().String()) || child.Object.Object["immutable"] == true
		if !child.Made || !child.MustRepair || fixed || c.previous.has(child.Key) {
			continue
		}
		for _, leaf := range c.decidedLeaves(child) {
			subject := child.String() + " " + leaf.Path
			change := editStep(child.ref, "edit "+leaf.Path+" of "+child.String()+" by hand", leaf.Set(editedValue(child, leaf)))
			var forced *plan
			if c.probesAreCheap() {
				forced = new(*c.addMissedEvent(subject, change))
				if forced.tentative = true; diff.IsSecret(child.Key, leaf.Path) {
					c.plans[len(c.plans)-1] = *forced // The check repairs leaves Secrets alone.
					continue
				}
				c.plans = c.plans[:len(c.plans)-1]
			}
			added := c.add(subject, change)
			added.checks, added.tentative, added.ifWarned = []scenario.Check{scenario.CheckRepairs}, true, forced
		}
	}
}

// decidedLeaves returns the values of a child that are surely the controller's choice and not the server's: the first
// of its data, images and ports, and the first that repeats a text of a root's spec.
func (c *checkpoint) decidedLeaves(child target) (leaves []edit.Leaf) {
	var specs []edit.Leaf
	for _, root := range c.roots {
		specs = append(specs, edit.Leaves(model.Content(root.Object))...)
	}
	// Names and selectors mostly cannot be changed alone.
	all := slices.DeleteFunc(edit.Leaves(model.Content(child.Object)), func(leaf edit.Leaf) bool {
		path := strings.ToLower(leaf.Path)
		return leaf.Other() == nil || !diff.Covers("data", leaf.Path) && (strings.Contains(path, "selector") || strings.Contains(path, "labels") ||
			strings.HasSuffix(path, "name") || strings.Contains(path, "volumeclaimtemplates"))
	})
	for _, test := range []func(edit.Leaf) bool{
		func(leaf edit.Leaf) bool {
			return diff.Covers("data", leaf.Path) || edit.IsImage(leaf.Path) || diff.Covers("spec.ports.*.port", leaf.Path)
		},
		func(leaf edit.Leaf) bool {
			return slices.ContainsFunc(specs, func(wanted edit.Leaf) bool {
				return wanted.Value == leaf.Value && lastName(wanted.Path) == lastName(leaf.Path)
			})
		},
	} {
		if at := slices.IndexFunc(all, test); at >= 0 {
			leaves, all = append(leaves, all[at]), slices.Delete(all, at, at+1)
		}
	}
	return leaves
}

func lastName(path string) string { return path[strings.LastIndexAny(path, ".[")+1:] }
