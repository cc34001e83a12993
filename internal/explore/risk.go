package explore

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/history"
)

// risk is how likely a fault is to do harm at a call, or at a watch. A budget tries the highest first.
type risk int

const (
	// ownWrite is for a watch that shows the controller what it wrote itself.
	ownWrite risk = iota + 1
	// unrepeatableWrite does more when it is sent twice: a create with a generated name, or a delete.
	unrepeatableWrite
	// externalEffect is for an effect, and for the write that records it.
	externalEffect
)

func riskOf(entry *history.Entry) risk {
	switch request := entry.Request; {
	case request == nil || request.IsEventOrLock() || !changes(entry):
		return 0
	case request.Verb == "delete" || request.Verb == "deletecollection" || slices.ContainsFunc(request.Writes, generatesName):
		return unrepeatableWrite
	}
	return ownWrite
}

func generatesName(write history.Write) bool {
	return write.Before == nil && write.After != nil && write.After.GetGenerateName() != ""
}

// watchRisk is that of the controller's writes to a kind in one acting step. A cache that hides them invites them again.
func (s *survey) watchRisk(act int, kind schema.GroupKind) (highest risk) {
	s.eachEntry(func(in int, entry *history.Entry) {
		if in == act && entry.Request != nil && entry.Request.Subresource == "" && entry.Request.Key.GroupKind() == kind {
			highest = max(highest, riskOf(entry))
		}
	})
	return highest
}

func (p plan) withRisk(r risk) plan {
	p.risk = r
	return p
}
