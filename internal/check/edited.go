package check

import (
	"maps"
	"reflect"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// Edited is a checkpoint that follows an edit of a root.
type Edited struct {
	// Step is the checkpoint's.
	Step int
	// Edits holds all of the run's up to here.
	Edits []model.UserEdit
	// from and at are the entries of the checkpoint before and of this one.
	from, at int
	// undone is the entry of an earlier checkpoint that had the same spec, or -1.
	undone int
}

// Undoes reports whether the edit brought back the spec of an earlier checkpoint.
func (e Edited) Undoes() bool { return e.undone >= 0 }

func (e Edited) last() model.UserEdit { return e.Edits[len(e.Edits)-1] }

// EditedCheckpoints returns those of a run.
func EditedCheckpoints(h *history.History) []Edited { return editedAt(h, model.Checkpoints(h)) }

// editedAt takes the end of the history for a checkpoint if that is among the entries.
func editedAt(h *history.History, checkpoints []int) (all []Edited) {
	edits := model.RootEdits(h)
	upTo := func(entry int) []model.UserEdit {
		return slices.DeleteFunc(slices.Clone(edits), func(edit model.UserEdit) bool { return edit.Entry > entry })
	}
	for i := 1; i < len(checkpoints); i++ {
		e := Edited{from: checkpoints[i-1], at: checkpoints[i], Edits: upTo(checkpoints[i]), undone: -1}
		if len(e.Edits) == len(upTo(e.from)) {
			continue
		}
		e.Step = h.Entries[min(e.at, len(h.Entries)-1)].Step
		for _, earlier := range slices.Backward(checkpoints[:i]) {
			since := e.Edits[len(upTo(earlier)):]
			if !onlyEdits(h, earlier, e.at, since) {
				break
			}
			if model.SameContent(since[0].Before, e.last().After) {
				e.undone = earlier
				break
			}
		}
		all = append(all, e)
	}
	return all
}

// onlyEdits reports whether the inputs between two entries are these edits, all of one object.
func onlyEdits(h *history.History, from, to int, edits []model.UserEdit) bool {
	for i := from; i < to; i++ {
		if model.IsInput(&h.Entries[i]) && !slices.ContainsFunc(edits, func(edit model.UserEdit) bool {
			return edit.Entry == i && edit.After.GetUID() == edits[0].After.GetUID()
		}) {
			return false
		}
	}
	return true
}

// editedField is the innermost field that holds all that an edit changed.
type editedField struct {
	// path has * for the items of lists, and ends at a map with free keys.
	path string
	// value is what the field became. It is nil if it was unset.
	value any
	// isText says that the value is text of the user's choosing, or holds some, and so may name something.
	isText bool
}

func fieldOf(edit model.UserEdit, known *kinds.Kinds) editedField {
	var before, after any = model.Content(edit.Before), model.Content(edit.After)
	schema, path := known.Schema(edit.After.GroupVersionKind()), ""
	for {
		oldItems, _ := before.([]any)
		newItems, _ := after.([]any)
		oldFields, _ := before.(map[string]any)
		newFields, _ := after.(map[string]any)
		items, names := changedItems(oldItems, newItems), changedNames(oldFields, newFields)
		switch {
		case len(items) == 1 && isMap(newItems[items[0]]):
			path, schema, before, after = path+"[*]", schema.Item(), oldItems[items[0]], newItems[items[0]]
		case len(names) == 1 && !schema.Is(kinds.Map):
			field, _ := schema.Field(names[0])
			path, schema, before, after = diff.Field(path, names[0]), field.Schema, oldFields[names[0]], newFields[names[0]]
		default:
			_, isText := after.(string)
			grown := len(newItems) > len(oldItems) || before == nil && len(newFields) > 0
			return editedField{path, after, grown || isText && (schema == nil || len(schema.Enum) == 0)}
		}
	}
}

func isMap(value any) bool {
	_, is := value.(map[string]any)
	return is
}

func changedItems(before, after []any) (places []int) {
	for i := range before {
		if len(before) == len(after) && !reflect.DeepEqual(before[i], after[i]) {
			places = append(places, i)
		}
	}
	return places
}

func changedNames(before, after map[string]any) []string {
	names := slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after)))))
	return slices.DeleteFunc(names, func(name string) bool { return reflect.DeepEqual(before[name], after[name]) })
}
