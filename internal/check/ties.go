package check

import (
	"maps"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/verdict"
)

// tie says that a random value of a Secret is repeated in another field, as a password is in a
// client's copy. Neither can be compared with another run's, but they must agree with each other.
type tie struct{ source, copy field }

// shortestSecret keeps a value from being found in another by chance.
const shortestSecret = 8

// learnTies returns the ties that hold in every run's snapshot of one checkpoint.
func (n *noise) learnTies(runs []snapshot) []tie {
	var random []field
	for _, key := range runs[0].keys() {
		for _, path := range slices.Sorted(maps.Keys(runs[0][key].fields)) {
			if at := (field{key, path}); n.values[at] && !n.optional[at] && runs[0][key].count == 1 {
				random = append(random, at)
			}
		}
	}
	var ties []tie
	for _, source := range random {
		if !diff.IsSecret(source.object, source.path) {
			continue
		}
		for _, other := range random {
			if t := (tie{source, other}); other != source && !slices.ContainsFunc(runs, func(run snapshot) bool {
				value := run.text(source)
				return len(value) < shortestSecret || !strings.Contains(run.text(other), value)
			}) {
				ties = append(ties, t)
			}
		}
	}
	return ties
}

// text returns a field's JSON without its quotes, or "".
func (s snapshot) text(at field) string {
	if g := s[at.object]; g != nil {
		return strings.Trim(g.fields[at.path], `"`)
	}
	return ""
}

// brokenTie returns the first tie that does not hold. It quotes no value, since they are secret.
func brokenTie(ties []tie, state snapshot) []mismatch {
	for _, t := range ties {
		if g := state[t.copy.object]; g != nil && !strings.Contains(state.text(t.copy), state.text(t.source)) {
			return []mismatch{{
				key: t.copy.object, group: g, want: g.count, got: g.count, source: &t.source,
				fields: []verdict.Difference{{Path: t.copy.path, Want: diff.Hidden, Got: diff.Hidden}},
			}}
		}
	}
	return nil
}
