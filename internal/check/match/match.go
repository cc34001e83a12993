// Package match judges objects against a subset of their fields, or against a CEL expression.
package match

import (
	"maps"
	"regexp"
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Contains is the key that makes a map stand for part of a list.
const Contains = "$contains"

// Object returns the fields of want that got does not have, in the order of their paths. Call
// Validate first: to Object, a field that the kind lacks is merely absent. The differences never
// hold a Secret's values.
func Object(k *kinds.Kinds, want map[string]any, got *kube.Object) []verdict.Difference {
	fields := got.Object
	if _, named := want["stringData"]; named {
		fields = withStringData(got)
	}
	root := place{field: kinds.Field{Schema: k.Schema(got.GroupVersionKind())}}
	return report(compare(root, want, fields), isSecret(got))
}

// Value is Object for data with no schema, such as the body of a call.
func Value(want, got any) []verdict.Difference {
	return report(compare(place{}, want, got), false)
}

// place is where in an object a comparison stands.
type place struct {
	path  string
	name  string
	field kinds.Field
	// orphaned says that the map that would hold the value is absent too.
	orphaned bool
}

// mismatch is a Difference whose values are not spelt yet: most are met while searching a list,
// and never shown.
type mismatch struct {
	path      string
	want, got any
}

func (p place) differs(want, got any) []mismatch { return []mismatch{{p.path, want, got}} }

func report(mismatches []mismatch, secret bool) []verdict.Difference {
	var differences []verdict.Difference
	for _, m := range mismatches {
		if secret && holdsSecret(m.path) {
			m.want, m.got = masked(m.want, "(hidden)"), masked(m.got, "(hidden, and different)")
		}
		differences = append(differences, verdict.Difference{Path: m.path, Want: diff.JSON(m.want), Got: diff.JSON(m.got)})
	}
	return differences
}

func compare(at place, want, got any) []mismatch {
	switch want := want.(type) {
	case nil:
		if got == nil {
			return nil
		}
	case []any:
		return compareLists(at, want, got)
	case map[string]any:
		if part, partial := want[Contains]; partial {
			return compareContains(at, part, got)
		}
		return compareMaps(at, want, got)
	default:
		omitted := got == nil && at.field.OmitsZero && !at.orphaned && (want == "" || want == false || equal(want, 0))
		if omitted || equal(want, got) || at.field.Schema.Is(kinds.Quantity) && equalQuantities(want, got) {
			return nil
		}
	}
	return at.differs(want, got)
}

func compareMaps(at place, want map[string]any, got any) []mismatch {
	fields, isMap := got.(map[string]any)
	if !isMap && got != nil {
		return at.differs(want, got)
	}
	if len(want) == 0 {
		// Where a map is there in any case, or absent when empty, {} can only mean empty.
		// Elsewhere it means present, as in emptyDir: {}.
		meansEmpty := at.field.Always || at.field.Schema.Is(kinds.Map)
		if meansEmpty && len(fields) > 0 || !meansEmpty && got == nil {
			return at.differs(want, got)
		}
		return nil
	}
	var mismatches []mismatch
	for _, name := range slices.Sorted(maps.Keys(want)) {
		field, _ := at.field.Schema.Field(name)
		below := place{path: diff.Field(at.path, name), name: name, field: field, orphaned: got == nil}
		mismatches = append(mismatches, compare(below, want[name], fields[name])...)
	}
	return mismatches
}

// equal compares scalars, and numbers by value.
func equal(want, got any) bool {
	switch want := want.(type) {
	case string, bool:
		return want == got
	case int:
		return equal(int64(want), got)
	case int32:
		return equal(int64(want), got)
	case int64:
		switch got := got.(type) {
		case int64:
			return want == got
		case int:
			return want == int64(got)
		}
		return float64(want) == got
	case float64:
		switch got.(type) {
		case int, int64:
			return equal(got, want)
		}
		return want == got
	}
	return false
}

func equalQuantities(want, got any) bool {
	wanted, wantValid := quantity(want)
	actual, gotValid := quantity(got)
	return wantValid && gotValid && wanted.Cmp(actual) == 0
}

func quantity(value any) (resource.Quantity, bool) {
	text := vars.Format(value)
	if len(text) > 64 || hugeExponent.MatchString(text) {
		return resource.Quantity{}, false
	}
	parsed, err := resource.ParseQuantity(text)
	return parsed, err == nil
}

// hugeExponent would take the parser of quantities minutes.
var hugeExponent = regexp.MustCompile(`[eE][-+]?\d{4}`)
