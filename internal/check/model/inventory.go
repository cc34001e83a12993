package model

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// Item is an object at a checkpoint, with its role in the run.
type Item struct {
	Key    kube.Key
	Object *kube.Object
	// Given says that the scenario or the harness created it, and StatusGiven that it wrote its status.
	Given, StatusGiven bool
	// Made says that it counts as a controller's own work, and is no part of its installation.
	Made bool
	// Reconciled says that a controller is in charge of its kind.
	Reconciled bool
	// MustRepair says that a controller must recreate it if it is deleted.
	MustRepair bool
}

// Inventory lists, by step, the objects at each checkpoint, oldest first. It leaves out Events,
// Leases and what is being deleted.
func Inventory(h *history.History) map[int][]Item {
	c := New(h)
	inventory := map[int][]Item{}
	for _, i := range Checkpoints(h) {
		items := []Item{}
		for _, r := range c.Advance(i).Records {
			if !r.Live || kube.IsEventOrLock(r.Object) || Terminating(r.Object) {
				continue
			}
			_, repairer := c.Repairer(r, r.Object)
			items = append(items, Item{
				Key: r.Key, Object: r.Object, Given: r.Given, StatusGiven: r.StatusGiven, MustRepair: repairer != "",
				Made: r.Creator != "" && c.Made(r.Creator, r.Object) && !c.Installed[r.Key], Reconciled: c.Reconciler(r.Key.GroupKind()) != "",
			})
		}
		inventory[h.Entries[i].Step] = items
	}
	return inventory
}

// Repairer returns the owner of a child in the given state, and the running controller that must recreate
// the child if it is deleted, or "".
func (c *Cluster) Repairer(child *Record, state *kube.Object) (owner *Record, controller string) {
	owner = c.ByUID[ControllingUID(state)]
	if owner == nil || !owner.Live || Terminating(owner.Object) || Finished(state) || c.Mounted(state) {
		return nil, ""
	}
	if controller = cmp.Or(child.Creator, c.Reconciler(owner.Key.GroupKind())); c.Stopped[controller] {
		return nil, ""
	}
	return owner, controller
}

// Finished reports whether a child is work that has run to its end, and must not run again.
func Finished(child *kube.Object) bool {
	switch key := kube.KeyOf(child); {
	case key.Group == "" && key.Kind == "Pod":
		phase, _, _ := unstructured.NestedString(child.Object, "status", "phase")
		return phase == "Succeeded" || phase == "Failed"
	case key.Group == "batch" && key.Kind == "Job":
		conditions, _, _ := unstructured.NestedSlice(child.Object, "status", "conditions")
		return slices.ContainsFunc(conditions, func(item any) bool {
			condition, _ := item.(map[string]any)
			return (condition["type"] == "Complete" || condition["type"] == "Failed") && condition["status"] == string(metav1.ConditionTrue)
		})
	}
	return false
}
