package equiv

import (
	"maps"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// secretCopy says that a random value of a Secret is repeated in another field, as a password is in a
// client's copy. Neither can be compared with another run's, but they must agree with each other.
type secretCopy struct{ source, copy Field }

// shortestSecret keeps a value from being found in another by chance.
const shortestSecret = 8

// learnSecretCopies returns the copies found in every run's state at one checkpoint.
func (v *variation) learnSecretCopies(runs []State) []secretCopy {
	var random []Field
	for _, key := range sortedKeys(runs[0].groups) {
		for _, path := range slices.Sorted(maps.Keys(runs[0].groups[key].fields)) {
			if at := (Field{key, path}); v.values[at] != 0 && !v.optional[at] && runs[0].groups[key].count == 1 {
				random = append(random, at)
			}
		}
	}
	var copies []secretCopy
	for _, source := range random {
		if !diff.IsSecret(source.Object, source.Path) {
			continue
		}
		for _, other := range random {
			if t := (secretCopy{source, other}); other != source && !slices.ContainsFunc(runs, func(run State) bool {
				value := run.text(source)
				return len(value) < shortestSecret || !strings.Contains(run.text(other), value)
			}) {
				copies = append(copies, t)
			}
		}
	}
	return copies
}

// text returns a field's JSON without its quotes, or "".
func (s State) text(at Field) string {
	if g := s.groups[at.Object]; g != nil {
		return strings.Trim(g.fields[at.Path], `"`)
	}
	return ""
}

// staleSecretCopy returns the first copy that differs from its source. It quotes no value, since they are secret.
func staleSecretCopy(copies []secretCopy, state State) []Mismatch {
	for _, t := range copies {
		if g := state.groups[t.copy.Object]; g != nil && !strings.Contains(state.text(t.copy), state.text(t.source)) {
			return []Mismatch{{
				Key: t.copy.Object, Example: g.example, Controller: g.controller, Want: g.count, Got: g.count, Source: &t.source,
				Fields: []verdict.Difference{{Path: t.copy.Path, Want: diff.Hidden, Got: diff.Hidden}},
			}}
		}
	}
	return nil
}
