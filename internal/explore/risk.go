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

type kindInAct struct {
	act  int
	kind schema.GroupKind
}

// watchRisks gives the risk of the controller's writes to each kind in each acting step. A cache that hides them
// invites them again.
func (s *survey) watchRisks() map[kindInAct]risk {
	highest := map[kindInAct]risk{}
	s.eachEntry(func(act int, entry *history.Entry) {
		if request := entry.Request; request != nil && request.Subresource == "" {
			at := kindInAct{act, request.Key.GroupKind()}
			highest[at] = max(highest[at], riskOf(entry))
		}
	})
	return highest
}

func (p plan) withRisk(r risk) plan {
	p.risk = r
	return p
}
