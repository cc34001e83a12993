package model

import (
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
)

// States holds every state that a run's objects have had.
type States map[stateID]*kube.Object

type stateID struct {
	uid     types.UID
	version string
}

// StatesOf indexes a history.
func StatesOf(h *history.History) States {
	states := States{}
	for _, entry := range h.Entries {
		if change := entry.Change; change != nil && change.Type != watch.Deleted {
			states[stateID{change.Object.GetUID(), change.Object.GetResourceVersion()}] = change.Object
		}
	}
	return states
}

// Of returns the state that a client was shown. It is nil for a deletion, and for an object from outside the run.
func (s States) Of(shown history.Delivery) *kube.Object {
	if shown.Type == watch.Deleted {
		return nil
	}
	return s[stateID{shown.UID, shown.ResourceVersion}]
}
