package verdict

import (
	"cmp"
	"slices"
)

// Spec says which fields of a kind's spec an exploration edited.
type Spec struct {
	Kind string `json:"kind"`
	// Fields counts those for which there are edits to try.
	Fields int          `json:"fields"`
	Tried  []TriedField `json:"tried"`
}

// TriedField is a field with the most telling outcome of its edits.
type TriedField struct {
	Path    string      `json:"path"`
	Edits   int         `json:"edits"`
	Outcome EditOutcome `json:"outcome"`
}

// EditOutcome is what came of an edit.
type EditOutcome string

// The outcomes of an edit. The controller declines one, and the server or a webhook rejects it.
const (
	EditDiverged    EditOutcome = "diverged"
	EditConverged   EditOutcome = "converged"
	EditDeclined    EditOutcome = "declined"
	EditNotCompared EditOutcome = "not compared"
	EditHadNoEffect EditOutcome = "no effect"
	EditRejected    EditOutcome = "rejected"
)

// EditOutcomes lists them, with the most telling first.
var EditOutcomes = []EditOutcome{EditDiverged, EditConverged, EditDeclined, EditNotCompared, EditHadNoEffect, EditRejected}

// MergeSpecs returns the sum of two lists, in order. It changes neither.
func MergeSpecs(a, b []Spec) []Spec {
	sum := slices.Clone(a)
	for _, spec := range b {
		at, known := slices.BinarySearchFunc(sum, spec.Kind, func(other Spec, kind string) int { return cmp.Compare(other.Kind, kind) })
		if !known {
			sum = slices.Insert(sum, at, spec)
			continue
		}
		tried := slices.Clone(sum[at].Tried)
		for _, field := range spec.Tried {
			i, known := slices.BinarySearchFunc(tried, field.Path, func(other TriedField, path string) int { return cmp.Compare(other.Path, path) })
			if !known {
				tried = slices.Insert(tried, i, field)
				continue
			}
			tried[i].Edits += field.Edits
			tried[i].Outcome = EditOutcomes[max(0, min(slices.Index(EditOutcomes, tried[i].Outcome), slices.Index(EditOutcomes, field.Outcome)))]
		}
		sum[at].Tried = tried
	}
	return sum
}
