package recording

import (
	"maps"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// field is a place in an object.
type field struct {
	path, name string
	schema     *kinds.Schema
}

func (f field) below(name string) (_ field, known bool) {
	inner, known := f.schema.Field(name)
	return field{diff.Field(f.path, name), name, inner.Schema}, known
}

// item names a list's item by its key if it has one, so that a path does not depend on the order.
func (f field) item(items []any, key string, i int) field {
	path := diff.Index(f.path, i)
	if key != "" {
		path = diff.Item(f.path, key, diff.KeyValue(items[i], key))
	}
	return field{path, f.name, f.schema.Item()}
}

func isListOfMaps(items []any) bool {
	if len(items) == 0 {
		return false
	}
	_, isMap := items[0].(map[string]any)
	return isMap
}

// leavesOf returns the values of an object by path. A list of scalars is one value.
func leavesOf(object map[string]any) map[string]any {
	leaves := map[string]any{}
	pick(field{}, object, func(at field, leaf any) bool {
		leaves[at.path] = leaf
		return false
	})
	return leaves
}

// pick returns a match of the leaves that keep takes, or nil if it takes none.
func pick(at field, value any, keep func(at field, leaf any) bool) any {
	switch value := value.(type) {
	case nil:
		return nil
	case map[string]any:
		kept := map[string]any{}
		for name, inner := range value {
			if place, known := at.below(name); known {
				if part := pick(place, inner, keep); part != nil {
					kept[name] = part
				}
			}
		}
		if len(kept) == 0 {
			return nil
		}
		return kept
	case []any:
		if isListOfMaps(value) {
			return pickItems(at, value, keep)
		}
		// Others may add finalizers, and the order of a status is no promise.
		if len(value) > 0 && (strings.HasPrefix(at.path, "status") || strings.HasPrefix(at.path, "metadata")) && keep(at, value) {
			return map[string]any{match.Contains: value}
		}
	}
	if !keep(at, value) {
		return nil
	}
	return value
}

func pickItems(at field, items []any, keep func(at field, leaf any) bool) any {
	var kept []any
	key := diff.ListKey(items)
	for i, item := range items {
		if part, isMap := pick(at.item(items, key, i), item, keep).(map[string]any); isMap {
			if key != "" {
				part[key] = diff.KeyValue(item, key)
			}
			kept = append(kept, part)
		}
	}
	byKey := at.schema.Is(kinds.List) && at.schema.Keys != nil || at.name == "conditions" && key == "type"
	switch {
	case kept == nil:
		return nil
	case byKey, len(kept) == len(items) && (len(items) == 1 || key == "" && !strings.HasPrefix(at.path, "status")):
		return kept
	}
	return map[string]any{match.Contains: kept}
}

// withAbsences adds a null to a match for each field of an earlier one that isGone takes.
func withAbsences(at field, now, earlier map[string]any, isGone func(path string) bool) map[string]any {
	now = maps.Clone(now)
	for name, value := range earlier {
		place, _ := at.below(name)
		inner, isMap := value.(map[string]any)
		current, _ := now[name].(map[string]any)
		var added any
		switch {
		case value == nil:
			continue
		case isGone(place.path):
		case isMap && inner[match.Contains] == nil:
			if current = withAbsences(place, current, inner, isGone); current == nil {
				continue
			}
			added = current
		default:
			continue
		}
		if now == nil {
			now = map[string]any{}
		}
		now[name] = added
	}
	return now
}

// withoutUnknown copies what a write sent, less the fields that the server would drop and a scenario may not have.
// In a whole object a null says nothing, and goes too.
func withoutUnknown(at field, value any, keepNulls bool) any {
	switch value := value.(type) {
	case map[string]any:
		kept := map[string]any{}
		for name, inner := range value {
			if place, known := at.below(name); (known || strings.HasPrefix(name, "$")) && (inner != nil || keepNulls) {
				kept[name] = withoutUnknown(place, inner, keepNulls)
			}
		}
		return kept
	case []any:
		kept := make([]any, len(value))
		for i, item := range value {
			kept[i] = withoutUnknown(at.item(value, "", i), item, keepNulls)
		}
		return kept
	}
	return value
}
