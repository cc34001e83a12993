package match

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// Problem is a field that a schema does not allow.
type Problem struct {
	// Path leads to the field: keys, and the indexes of lists.
	Path    []string
	Message string
	// Unknown is the name of the field, if the problem is that there is no such field.
	Unknown string
}

func (p Problem) Error() string { return p.Message }

// Use is what some fields are for, which decides what they may hold beyond their schema.
type Use int

// The uses. A match may hold $contains, and a strategic merge patch its directives.
const (
	AsObject Use = iota
	AsMatch
	AsStrategicPatch
)

// Validate says why a match could never hold, or would check nothing.
func Validate(k *kinds.Kinds, kind schema.GroupVersionKind, want map[string]any) error {
	var all []error
	for _, problem := range Problems(k.Schema(kind), want, AsMatch) {
		all = append(all, problem)
	}
	return errors.Join(all...)
}

// Problems lists the fields that a schema lacks and the values of the wrong type. Text with a
// variable in it may turn out to be anything.
func Problems(schema *kinds.Schema, fields map[string]any, use Use) []Problem {
	v := validator{use: use}
	if use == AsMatch && len(fields) == 0 {
		v.add("an empty match checks nothing")
	}
	for _, name := range [...]string{"metadata", "spec", "status"} {
		if below, isMap := fields[name].(map[string]any); use == AsMatch && isMap && len(below) == 0 {
			v.problems = append(v.problems, Problem{Path: []string{name}, Message: "an empty " + name + " checks nothing: name a field in it, or write null for absent"})
		}
	}
	v.fields("", schema, fields)
	return v.problems
}

type validator struct {
	use      Use
	trail    []string
	problems []Problem
}

const maxProblems = 100

func (v *validator) add(format string, args ...any) {
	v.problems = append(v.problems, Problem{Path: slices.Clone(v.trail), Message: fmt.Sprintf(format, args...)})
}

// below runs check one key or index further down.
func (v *validator) below(element string, check func()) {
	if len(v.problems) < maxProblems {
		v.trail = append(v.trail, element)
		check()
		v.trail = v.trail[:len(v.trail)-1]
	}
}

func (v *validator) value(path string, schema *kinds.Schema, value any) {
	fields, isMap := value.(map[string]any)
	items, isList := value.([]any)
	_, partial := fields[Contains]
	switch {
	case value == nil:
	case isMap && v.use == AsMatch && (partial || schema.Is(kinds.List) && len(fields) == 1):
		v.contains(path, schema, fields)
	case isMap && (schema.Is(kinds.Any) || schema.Is(kinds.Object) || schema.Is(kinds.Map)):
		v.fields(path, schema, fields)
	case isList && (schema.Is(kinds.Any) || schema.Is(kinds.List)):
		v.items(path, schema, items)
	case isMap:
		v.add("%s takes %s, not a map", path, schema.Type)
	case isList:
		v.add("%s takes %s, not a list", path, schema.Type)
	case !fits(schema, value):
		v.add("%s takes %s, not %s", path, schema.Type, describeScalar(schema, value))
	}
}

func (v *validator) fields(path string, schema *kinds.Schema, fields map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		v.below(name, func() {
			field, known := schema.Field(name)
			if why := impossibleKey(path, name); v.use == AsMatch && why != "" {
				v.add("%s", why)
			} else if known {
				v.value(diff.Field(path, name), field.Schema, fields[name])
			} else if isDirective := v.use == AsStrategicPatch && name != "" && name[0] == '$'; !isDirective && vars.Names(name) == nil {
				problem := unknownField(schema, path, name)
				problem.Path = slices.Clone(v.trail)
				v.problems = append(v.problems, problem)
			}
		})
	}
}

func (v *validator) items(path string, schema *kinds.Schema, items []any) {
	for i, item := range items {
		v.below(strconv.Itoa(i), func() { v.value(fmt.Sprintf("%s[%d]", path, i), schema.Item(), item) })
	}
}

func (v *validator) contains(path string, schema *kinds.Schema, fields map[string]any) {
	part, partial := fields[Contains]
	items, isList := part.([]any)
	v.below(Contains, func() {
		switch {
		case !partial:
			v.add("%s takes a list, or part of one as {%s: [...]}, not a map", path, Contains)
		case !schema.Is(kinds.List) && !schema.Is(kinds.Any):
			v.add("%s is for lists, and %s is %s; cel can test part of it", Contains, path, schema.Type)
		case len(fields) > 1:
			v.add("%s stands alone, in place of the list", Contains)
		case part == nil || isList && len(items) == 0:
			v.add("an empty %s checks nothing", Contains)
		case isList:
			v.items(path, schema, items)
		default:
			v.value(path+"[0]", schema.Item(), part)
		}
	})
}

func fits(schema *kinds.Schema, scalar any) bool {
	if schema.Is(kinds.Any) {
		return true
	}
	switch scalar := scalar.(type) {
	case string:
		if _, only := vars.Only(scalar); only {
			return true
		}
		if schema.Type == kinds.Quantity {
			_, valid := quantity(scalar)
			return valid || vars.Names(scalar) != nil
		}
		return schema.Type == kinds.String || schema.Type == kinds.IntOrString
	case bool:
		return schema.Type == kinds.Boolean
	case float64:
		return schema.Type == kinds.Number || schema.Type == kinds.Quantity
	}
	return slices.Contains([]kinds.Type{kinds.Integer, kinds.Number, kinds.Quantity, kinds.IntOrString}, schema.Type)
}

// describeScalar leaves the value out, since it may be a Secret's.
func describeScalar(schema *kinds.Schema, scalar any) string {
	description := "a number"
	switch scalar.(type) {
	case string:
		if schema.Type == kinds.Quantity {
			return "other text: write it as 500m, 2 or 1Gi"
		}
		return "text"
	case bool:
		description = "a boolean"
	case float64:
		description = "a fraction"
	}
	if schema.Type == kinds.String {
		description += ": put it in quotes, or write ${" + vars.AsText + "NAME} for a variable"
	}
	return description
}

func unknownField(schema *kinds.Schema, path, name string) Problem {
	complaint := yamlfile.Unknown("field", name, slices.Sorted(maps.Keys(schema.Fields)))
	if path != "" {
		complaint = path + ": " + complaint
	}
	return Problem{Message: complaint, Unknown: name}
}

// impossibleKey says why the map at a path can never have a key, which is then always absent.
func impossibleKey(path, key string) string {
	switch sample := vars.Sample(key); {
	case path == "metadata.labels" && validation.IsQualifiedName(sample) != nil,
		path == "metadata.annotations" && validation.IsQualifiedName(strings.ToLower(sample)) != nil:
		return fmt.Sprintf("%s can never have the key %q", path, key)
	case strings.HasPrefix(sample, "$") && key != Contains && len(key) <= len(Contains) && suggest.Closest(key, []string{Contains}) != "":
		return yamlfile.Unknown("key", key, []string{Contains})
	}
	return ""
}
