package check

import (
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
)

// Remains is what a namespace holds as a command is about to delete it, which would hide a leak.
type Remains struct {
	// Unowned holds what a controller made there for the reconciled objects, and no owner takes along.
	Unowned []*model.Record
	// Living says that a reconciled object may still need those, and Going that one is being deleted.
	Living, Going bool
}

// RemainsOf looks at one namespace. A reconciled object in another is taken to need nothing here, unless this
// one never had any.
func RemainsOf(cluster *model.Cluster, namespace string) (remains Remains) {
	hasHadRoot := false
	for _, r := range cluster.Records {
		here := r.Key.Namespace == namespace
		switch {
		case r.Given && cluster.Reconciler(r.Key.GroupKind()) != "" && (here || r.Key.Namespace == ""):
			hasHadRoot = hasHadRoot || here
			remains.Going = remains.Going || r.Live && model.Terminating(r.Object)
			remains.Living = remains.Living || r.Live && !model.Terminating(r.Object)
		case here && hasHadRoot && r.Live && !model.Terminating(r.Object) && !kube.IsEventOrLock(r.Object) &&
			len(r.Object.GetOwnerReferences()) == 0 && leaked(cluster, r):
			remains.Unowned = append(remains.Unowned, r)
		}
	}
	return remains
}

func cleanupOfNamespaces(h *history.History, found *findings) {
	cluster := model.New(h)
	for i := range h.Entries {
		if entry := &h.Entries[i]; model.IsMark(entry, history.NamespaceEmptied) {
			reportLeftovers(cluster, i, RemainsOf(cluster.Advance(i), entry.Mark.Key.Namespace).Unowned, found)
		}
	}
}
