package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/suggest"
)

// noteUnknownNamespace tells of an expected absence that cannot fail, because its namespace has never
// existed. That may be the very thing that the step means, so it is no error.
func (r *run) noteUnknownNamespace(step scenario.Step) error {
	ref := step.ExpectGone
	if wanted := step.Expect; wanted != nil && wanted.Count != nil && *wanted.Count == 0 {
		ref = &wanted.Object
	}
	if ref == nil || ref.Namespace == "" || r.purpose != judging {
		return nil
	}
	if t, err := r.resolve(*ref); err != nil || !t.resource.Namespaced {
		return err
	}
	seen := ask(r, namespacesSeen)
	if seen[ref.Namespace] {
		return nil
	}
	namespace, err := r.resolve(scenario.Ref{Kind: "Namespace", Name: ref.Namespace})
	if err != nil {
		return err
	}
	if found, err := r.get(namespace); found != nil || err != nil {
		return err
	}
	r.notes = append(r.notes, fmt.Sprintf("%v: there has been no namespace %q, so nothing could be in it%s",
		step.At, ref.Namespace, suggest.Hint(ref.Namespace, slices.Collect(maps.Keys(seen)))))
	return nil
}

func namespacesSeen(h *history.History) map[string]bool {
	seen := map[string]bool{}
	for _, entry := range h.Entries {
		if entry.Change == nil {
			continue
		}
		if key := kube.KeyOf(entry.Change.Object); key.Namespace != "" {
			seen[key.Namespace] = true
		} else if key.Group == "" && key.Kind == "Namespace" {
			seen[key.Name] = true
		}
	}
	return seen
}
