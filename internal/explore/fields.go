package explore

import (
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

// editedField is the field of a kind's spec that a plan edits.
type editedField struct{ kind, path string }

// keepEdit records what came of a plan's edit. The caller holds the mutex.
func (e *exploration) keepEdit(p plan, result verdict.Result, ran bool) {
	if p.edited.path == "" {
		return
	}
	outcome := verdict.EditRejected
	if ran {
		outcome = verdict.EditNotCompared
	}
	// The edit's own step comes first. Its undoing matters only if that went wrong.
	steps := slices.DeleteFunc(slices.Sorted(maps.Keys(result.Edits)), func(step int) bool { return step < p.keep || !ran })
	for i, step := range steps {
		if i == 0 || result.Edits[step] == verdict.EditDiverged {
			outcome = result.Edits[step]
		}
	}
	e.result.Specs = verdict.MergeSpecs(e.result.Specs, []verdict.Spec{{
		Kind: p.edited.kind, Fields: e.specFields[p.edited.kind], Tried: []verdict.TriedField{{Path: p.edited.path, Edits: 1, Outcome: outcome}},
	}})
}
