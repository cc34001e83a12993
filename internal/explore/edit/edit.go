// Package edit proposes the changes that a user might make to an object's spec, from its CRD's schema.
package edit

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/history/diff"
)

type schema = apiextensionsv1.JSONSchemaProps

// Subject is an object to edit. Each map is a whole object, or at least has its spec.
type Subject struct {
	// Stored is the object as the server has it, and Written as the scenario gave it.
	Stored, Written map[string]any
	// Samples are other objects of its kind, whose values are preferred to made-up ones.
	Samples []map[string]any
	// Schema may be nil, as may that of any field. The values then tell the types.
	Schema *schema
	Rules  []project.Field
}

// Edit is one change, and the way back.
type Edit struct {
	// Field has * for the items of lists, and ends at a map with free keys.
	Field string
	// Name says what it does, as in "set spec.size to 2".
	Name     string
	Do, Undo Patch
	// Old and New are the field's values. Nil means unset.
	Old, New any
	// Result returns the whole object after the edit.
	Result func() map[string]any

	source source
	// rank is 0 for the first edit of a field that the scenario sets. It grows with each further edit of a field, and with
	// the field's distance from those that are set.
	rank, depth int
}

// IsConfigured reports whether the project file asks for the edit.
func (e Edit) IsConfigured() bool { return e.source == configured }

// source says why an edit is worth trying. The lowest come first.
type source int

const (
	configured source = iota
	written
	sampled
	madeUp
)

// All returns the edits of a subject with the likeliest first, and counts the fields of its schema.
func All(s Subject) (edits []Edit, fields int) {
	w := &walker{rules: s.Rules}
	top := &node{schema: s.Schema, value: s.Stored, written: s.Written}
	for _, sample := range s.Samples {
		top.samples = append(top.samples, sample)
	}
	if spec := top.field("spec"); spec.schema != nil || spec.value != nil {
		w.visitFields(spec)
	}
	likeliest := func(a, b Edit) int { return cmp.Or(a.rank-b.rank, cmp.Compare(a.source, b.source), a.depth-b.depth) }
	slices.SortStableFunc(w.edits, likeliest)
	names, tops := map[string]bool{}, map[string]bool{}
	for i := range w.edits {
		// One large field, such as a pod's template, must not keep the others from their turn, nor from being unset.
		e := &w.edits[i]
		if top := TopField(e.Field); !tops[top] || e.Field == top && e.New == nil {
			tops[top], e.rank, e.source = true, min(e.rank, 1), min(e.source, written)
		}
		names[e.Field] = true
	}
	slices.SortStableFunc(w.edits, likeliest)
	return w.edits, len(names)
}

// TopField returns the field of a spec that a path lies in, such as spec.template.
func TopField(path string) string {
	places := diff.Ancestors(path)
	return places[min(1, len(places)-1)]
}

type walker struct {
	rules []project.Field
	edits []Edit
}

// mostItems is how many items of a list, or entries of a map, are edited. The rest are taken to be alike.
const mostItems = 2

func (w *walker) visit(n *node) {
	if slices.ContainsFunc(w.rules, func(rule project.Field) bool { return rule.Skip && diff.Covers(rule.Path, n.path()) }) {
		return
	}
	if at := slices.IndexFunc(w.rules, func(rule project.Field) bool { return n.isNamedBy(rule.Path) }); at >= 0 {
		w.addValues(n, configured, w.rules[at].Values)
		return
	}
	before := len(w.edits)
	if n.isScalar() || n.value == nil {
		w.addValues(n, sampled, n.samples[:min(len(n.samples), mostItems)])
	}
	switch {
	case n.isList():
		w.visitItems(n)
	case n.isScalar():
		if len(w.edits) == before || !n.isFreeText() {
			w.addValues(n, madeUp, otherValues(n))
		}
	default:
		if shape := shapeOf(n); shape != nil && n.value == nil && len(w.edits) == before {
			w.addValues(n, madeUp, []any{shape})
		}
		// A map that has just been set whole needs no first key.
		if !n.isMap() || len(w.edits) == before {
			w.visitFields(n)
		}
	}
	if n.value != nil && !n.required && n.index < 0 && !n.isDefault() && !isEmpty(n.value) && !w.skipsPartOf(n) {
		w.add(n, madeUp, 1, "unset "+n.path(), nil)
	}
}

func (w *walker) skipsPartOf(n *node) bool {
	return slices.ContainsFunc(w.rules, func(rule project.Field) bool {
		return rule.Skip && slices.ContainsFunc(diff.Ancestors(rule.Path), n.isNamedBy)
	})
}

func (w *walker) visitFields(n *node) {
	present, _ := n.value.(map[string]any)
	names := slices.Sorted(maps.Keys(present))
	if n.isMap() {
		names = names[:min(len(names), mostItems)]
		names = append(names, newKey(n))
	} else if n.schema != nil {
		names = slices.AppendSeq(names, maps.Keys(n.schema.Properties))
	}
	for _, rule := range w.rules {
		for i, parent := range diff.Ancestors(rule.Path) {
			if below := diff.Ancestors(rule.Path)[i:]; len(below) > 1 && n.isNamedBy(parent) {
				names = append(names, strings.Trim(strings.TrimPrefix(below[1], parent), `.[]"'`))
			}
		}
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		w.visit(n.field(name))
	}
}

func (w *walker) visitItems(n *node) {
	items, _ := n.value.([]any)
	for i := range items[:min(len(items), mostItems)] {
		w.visit(n.item(i))
	}
	if added, from := newItem(n); added != nil {
		w.add(n, from, 0, fmt.Sprintf("add %s to %s", short(added), n.path()), append(slices.Clone(items), added))
	}
	if last := len(items) - 1; last > 0 {
		w.add(n, madeUp, 0, "remove the last item of "+n.path(), items[:last:last])
	}
}

func (w *walker) addValues(n *node, from source, values []any) {
	for _, value := range values {
		if reflect.DeepEqual(value, n.value) || slices.ContainsFunc(n.tried, func(other any) bool { return reflect.DeepEqual(value, other) }) {
			continue
		}
		later := 2 * len(n.tried)
		if n.tried = append(n.tried, value); n.isChoice() {
			later = 0
		}
		w.add(n, from, later, fmt.Sprintf("set %s to %s", n.path(), short(value)), value)
	}
}

func (w *walker) add(n *node, from source, later int, name string, value any) {
	rank := later + max(n.distance(), 1)
	switch {
	case from == configured:
		rank = 0
	case n.written != nil || n.parent.written != nil && n.parent.isMap():
		from, rank = written, later
	}
	at, whole := n.withParents(value)
	w.edits = append(w.edits, Edit{
		Field: n.fieldPath(), Name: name, Do: at.patch(at.value, whole), Undo: at.patch(whole, at.value), Old: n.value, New: value,
		Result: func() map[string]any { return at.result(whole) },
		source: from, rank: rank, depth: n.depth(),
	})
}

// short writes a value for the name of an edit.
func short(value any) string {
	const longest = 48
	if text := []rune(vars.JSON(value)); len(text) > longest {
		return string(text[:longest]) + "…"
	}
	return vars.JSON(value)
}

func isEmpty(value any) bool {
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	return isMap && !slices.ContainsFunc(slices.Collect(maps.Values(fields)), func(field any) bool { return !isEmpty(field) }) || isList && len(items) == 0
}

// Leaf is a number, a text or a boolean somewhere in an object.
type Leaf struct {
	Path  string
	Value any
	node  *node
}

// Leaves returns those of some fields, in order.
func Leaves(fields map[string]any) (all []Leaf) {
	var visit func(*node)
	visit = func(n *node) {
		switch value := n.value.(type) {
		case nil:
		case map[string]any:
			for _, name := range slices.Sorted(maps.Keys(value)) {
				visit(n.field(name))
			}
		case []any:
			for i := range value {
				visit(n.item(i))
			}
		default:
			all = append(all, Leaf{n.path(), value, n})
		}
	}
	visit(&node{value: fields})
	return all
}

// Set returns the patch that gives the leaf another value.
func (l Leaf) Set(value any) Patch { return l.node.patch(l.Value, value) }

// Other returns a value that is like the leaf's and differs from it, or nil.
func (l Leaf) Other() any {
	if values := otherValues(l.node); len(values) > 0 {
		return values[0]
	}
	return nil
}
