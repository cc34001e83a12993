package match

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/vars"
)

// keysOf returns the fields that tell the items of a list apart, if there are any.
func keysOf(name string, schema *kinds.Schema) []string {
	if schema.Is(kinds.List) && schema.Keys != nil {
		return schema.Keys
	}
	if name == "conditions" && hasField(schema.Item(), "type") {
		return []string{"type"}
	}
	return nil
}

func (p place) item(label string) place {
	return place{path: p.path + "[" + label + "]", field: kinds.Field{Schema: p.field.Schema.Item()}}
}

func compareLists(at place, want []any, got any) []mismatch {
	items, isList := got.([]any)
	keyed := keysOf(at.name, at.field.Schema) != nil && !slices.ContainsFunc(want, func(item any) bool {
		_, isMap := item.(map[string]any)
		return !isMap
	})
	switch {
	case !isList && got != nil:
		return at.differs(want, got)
	case keyed && len(want) > 0:
		return compareByKey(at, want, items)
	case len(want) != len(items):
		return at.differs(want, got)
	case at.field.Schema.Is(kinds.List) && at.field.Schema.Set:
		if slices.Contains(pair(at, want, items), -1) {
			return at.differs(want, got)
		}
		return nil
	}
	var mismatches []mismatch
	for i := range want {
		mismatches = append(mismatches, compare(at.item(fmt.Sprint(i)), want[i], items[i])...)
	}
	return mismatches
}

func compareContains(at place, part, got any) []mismatch {
	want, isList := part.([]any)
	if !isList {
		want = []any{part}
	}
	items, _ := got.([]any)
	var missing []any
	for i, partner := range pair(at, want, items) {
		if partner < 0 {
			missing = append(missing, want[i])
		}
	}
	if missing == nil {
		return nil
	}
	return at.differs(map[string]any{Contains: missing}, got)
}

// compareByKey explains each item with no partner by the item that has its key, if one does.
func compareByKey(at place, want, items []any) []mismatch {
	var mismatches []mismatch
	partners := pair(at, want, items)
	for i, partner := range partners {
		if partner >= 0 {
			continue
		}
		key, labels := map[string]any{}, []string{}
		for _, name := range keysOf(at.name, at.field.Schema) {
			if value := want[i].(map[string]any)[name]; value != nil {
				key[name], labels = value, append(labels, name+"="+vars.Format(value))
			}
		}
		if len(key) == 0 {
			mismatches = append(mismatches, at.differs(map[string]any{Contains: want[i : i+1]}, items)...)
			continue
		}
		place := at.item(strings.Join(labels, ","))
		explanation := place.differs(want[i], nil)
		for j, item := range items {
			if !slices.Contains(partners, j) && compare(place, key, item) == nil {
				explanation = compare(place, want[i], item)
				break
			}
		}
		mismatches = append(mismatches, explanation...)
	}
	return mismatches
}

// pair gives as many wanted items as it can an item of their own that they match, and returns the
// index of each one's, or -1. A greedy choice could take the only match of a later one.
func pair(at place, want, items []any) []int {
	place := at.item("")
	candidates := make([][]int, len(want))
	for i := range want {
		for j, item := range items {
			if compare(place, want[i], item) == nil {
				candidates[i] = append(candidates[i], j)
			}
		}
	}
	partners, takenBy := slices.Repeat([]int{-1}, len(want)), slices.Repeat([]int{-1}, len(items))
	tried := make([]bool, len(items))
	var assign func(i int) bool
	assign = func(i int) bool {
		for _, j := range candidates[i] {
			if tried[j] {
				continue
			}
			if tried[j] = true; takenBy[j] < 0 || assign(takenBy[j]) {
				partners[i], takenBy[j] = j, i
				return true
			}
		}
		return false
	}
	for i := range want {
		clear(tried)
		assign(i)
	}
	return partners
}
