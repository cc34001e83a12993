package engine

import (
	"fmt"
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/suggest"
)

// expectAbsence remembers that the present step expects something not to be there, to look for near
// misses once the run is over.
func (r *run) expectAbsence(candidate func(*history.Entry) (string, []check.Term)) {
	r.absences = append(r.absences, check.Absence{Step: r.progress.step, Candidate: candidate})
}

// expectNoObject also tells of a namespace that has never existed. That may be the very thing that the
// step means, so it is no error.
func (r *run) expectNoObject(t target, labels map[string]string) error {
	r.expectAbsence(check.NoObject(t.key, labels))
	name := t.key.Namespace
	if name == "" || name == r.world.Namespace() || r.purpose != judging {
		return nil
	}
	seen := ask(r, namespacesSeen)
	if seen[name] {
		return nil
	}
	if found, err := r.get(target{namespaces, namespaces.Key("", name)}); found != nil || err != nil {
		return err
	}
	r.notes = append(r.notes, fmt.Sprintf("%v: there has been no namespace %q, so nothing could be in it%s",
		r.scenario.Steps[r.progress.step].At, name, suggest.Hint(name, slices.Collect(maps.Keys(seen)))))
	return nil
}

// expectNoFields finds the nulls of a match.
func (r *run) expectNoFields(key kube.Key, match map[string]any, path []string) {
	for _, name := range slices.Sorted(maps.Keys(match)) {
		below := append(slices.Clip(path), name)
		if inner, isMap := match[name].(map[string]any); isMap {
			r.expectNoFields(key, inner, below)
		} else if match[name] == nil && (key.Kind != "Secret" || below[0] != "stringData") {
			r.expectAbsence(check.NoField(key, below))
		}
	}
}

func isZero(count *int) bool { return count != nil && *count == 0 }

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
