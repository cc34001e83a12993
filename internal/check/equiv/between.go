package equiv

import (
	"maps"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// Measure returns a reference for Between. Each list holds what several runs reached by the same steps.
func Measure(runs []*history.History, alike ...[]State) *Reference {
	r := &Reference{checkpoints: map[int][]State{}, periodic: periodic{}}
	for _, h := range runs {
		r.periodic.learn(h)
	}
	for i, states := range alike {
		if len(states) > 0 {
			r.checkpoints[i] = states
		}
	}
	r.variation = measureVariation(r.checkpoints)
	return r
}

// Between lists how two states differ that were reached in different ways. What only looks harmless, such as
// the time of a change, is bound to differ then, and is left out.
func (r *Reference) Between(want, got State) []Mismatch {
	p := pair{want: want, got: got}
	return slices.DeleteFunc(p.applyGuesses(dropTimed(r.compare(p), want.timed, got.timed)), func(m Mismatch) bool { return !m.Certain() })
}

// IsGenerated reports whether an object is a Secret with a value that differs between runs.
func (r *Reference) IsGenerated(object kube.Key) bool {
	for field := range r.variation.values {
		if field.Object == object && diff.IsSecret(object, "data") && diff.Covers("data", field.Path) {
			return true
		}
	}
	return false
}

// Value returns a field of the objects under a renamed key as JSON, or "".
func (s State) Value(object kube.Key, path string) string {
	if g := s.groups[object]; g != nil {
		return g.fields[path]
	}
	return ""
}

// Paths returns the fields that begin with a prefix, in order.
func (s State) Paths(object kube.Key, prefix string) []string {
	if g := s.groups[object]; g != nil {
		return slices.DeleteFunc(slices.Sorted(maps.Keys(g.fields)), func(path string) bool { return !strings.HasPrefix(path, prefix) })
	}
	return nil
}

// Objects returns the objects under a renamed key.
func (s State) Objects(key kube.Key) []model.Record { return s.live[key] }

// IsEmpty reports whether no controller has made anything in a state, apart from some objects.
func (s State) IsEmpty(apartFrom map[kube.Key]bool) bool {
	for _, records := range s.live {
		if slices.ContainsFunc(records, func(r model.Record) bool { return r.Creator != "" && !apartFrom[r.Key] }) {
			return false
		}
	}
	return true
}
