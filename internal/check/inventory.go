package check

import (
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
)

// Holding is an object at a checkpoint, with the part that it plays as the checks see it.
type Holding struct {
	Key    kube.Key
	Object *kube.Object
	// Given says that the scenario or the harness created it, and StatusGiven that it wrote its status.
	Given, StatusGiven bool
	// Made says that it counts as a controller's own work, and is no part of its installation.
	Made bool
	// Reconciled says that a controller is in charge of its kind.
	Reconciled bool
	// Owed says that repairs would demand it back if it were deleted.
	Owed bool
}

// Inventory lists, by step, the objects at each checkpoint, oldest first. It leaves out Events,
// Leases and what is being deleted.
func Inventory(h *history.History) map[int][]Holding {
	w := newWorld(h)
	inventory := map[int][]Holding{}
	for _, i := range checkpointsOf(h) {
		holdings := []Holding{}
		for _, r := range w.advance(i).records {
			if !r.live || r.key.IsChatter() || terminating(r.object) {
				continue
			}
			_, debtor := w.debtor(r, r.object)
			holdings = append(holdings, Holding{
				Key: r.key, Object: r.object, Given: r.given, StatusGiven: r.statusGiven, Owed: debtor != "",
				Made: r.maker != "" && w.made(r.maker, r.object) && !w.installed[r.key], Reconciled: w.reconciler(r.key.GroupKind()) != "",
			})
		}
		inventory[h.Entries[i].Step] = holdings
	}
	return inventory
}
