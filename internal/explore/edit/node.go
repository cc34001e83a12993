package edit

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"k8s.io/apimachinery/pkg/types"
	kjson "sigs.k8s.io/json"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// node is a place in an object, which may hold nothing yet.
type node struct {
	// parent is nil for the object itself.
	parent *node
	// name is that of the field, or of the list that it is an item of. index is -1 for a field.
	name     string
	index    int
	required bool
	schema   *schema
	// value is what the object has there, written what the scenario gave, and samples what other objects have.
	value, written any
	samples        []any
	// tried holds the values that it has edits for.
	tried []any
}

func (n *node) field(name string) *node {
	at := func(value any) any {
		fields, _ := value.(map[string]any)
		return fields[name]
	}
	child := &node{parent: n, name: name, index: -1, value: at(n.value), written: at(n.written)}
	if n.schema != nil {
		if property, known := n.schema.Properties[name]; known {
			child.schema, child.required = &property, slices.Contains(n.schema.Required, name)
		} else if n.isMap() {
			child.schema = n.schema.AdditionalProperties.Schema
		}
	}
	for _, sample := range n.samples {
		child.addSample(at(sample))
	}
	return child
}

func (n *node) item(index int) *node {
	at := func(value any) any {
		if items, _ := value.([]any); index < len(items) {
			return items[index]
		}
		return nil
	}
	child := &node{parent: n, name: n.name, index: index, value: at(n.value), written: at(n.written)}
	if n.schema != nil && n.schema.Items != nil {
		child.schema = n.schema.Items.Schema
	}
	for _, sample := range n.samples {
		items, _ := sample.([]any)
		for _, item := range items {
			child.addSample(item)
		}
	}
	return child
}

// addSample leaves out a value with a variable, which would mean nothing in another scenario.
func (n *node) addSample(value any) {
	same := func(other any) bool { return reflect.DeepEqual(value, other) }
	_, isText := value.(string)
	if value != nil && !isEmpty(value) && !same(n.value) && !slices.ContainsFunc(n.samples, same) &&
		(n.value != nil && !isText || !strings.Contains(vars.JSON(value), "${")) {
		n.samples = append(n.samples, value)
	}
}

func (n *node) path() string {
	switch {
	case n.parent == nil:
		return ""
	case n.index >= 0:
		return diff.Index(n.parent.path(), n.index)
	}
	return diff.Field(n.parent.path(), n.name)
}

// fieldPath is the path of Edit.Field.
func (n *node) fieldPath() string {
	switch {
	case n.parent == nil:
		return ""
	case n.parent.isMap() || n.index >= 0 && n.isScalar():
		return n.parent.fieldPath()
	case n.index >= 0:
		return n.parent.fieldPath() + "[*]"
	}
	for above := n.parent; above.parent != nil; above = above.parent {
		if above.parent.isMap() {
			return above.fieldPath()
		}
	}
	return diff.Field(n.parent.fieldPath(), n.name)
}

func (n *node) isNamedBy(pattern string) bool {
	return diff.Covers(pattern, n.path()) && (n.parent == nil || !diff.Covers(pattern, n.parent.path()))
}

func (n *node) depth() int {
	if n.parent == nil {
		return 0
	}
	return n.parent.depth() + 1
}

// distance counts the fields that must be added to reach the node. One among very many, as in a pod's spec, is
// a step further off unless it is a favourite.
func (n *node) distance() int {
	const many = 15
	if n.value != nil {
		return 0
	}
	distance := n.parent.distance() + 1
	if n.parent.isMap() {
		return max(distance-1, 1)
	}
	if n.depth() > 2 && n.parent.schema != nil && len(n.parent.schema.Properties) > many && !slices.Contains(favourites, n.name) {
		distance++
	}
	return distance
}

// favourites are the fields of a pod that people edit most.
var favourites = []string{"resources", "env", "args", "tolerations", "nodeSelector", "serviceAccountName"}

func (n *node) typeName() string {
	if n.schema != nil && n.schema.Type != "" {
		return n.schema.Type
	}
	value := n.value
	if value == nil && len(n.samples) > 0 {
		value = n.samples[0]
	}
	switch value.(type) {
	case map[string]any:
		return "object"
	case []any:
		return "array"
	case bool:
		return "boolean"
	case int64:
		return "integer"
	case float64:
		return "number"
	case string:
		return "string"
	}
	return ""
}

func (n *node) isList() bool   { return n.typeName() == "array" }
func (n *node) isScalar() bool { return !n.isList() && n.typeName() != "object" }
func (n *node) isChoice() bool { return n.schema != nil && len(n.schema.Enum) > 0 }

func (n *node) isFreeText() bool {
	return n.typeName() == "string" && !n.isChoice() && knownChoices(n) == nil
}

func (n *node) isMap() bool {
	return n.schema != nil && n.schema.AdditionalProperties != nil && n.schema.AdditionalProperties.Schema != nil
}

func (n *node) isDefault() bool {
	return n.schema != nil && n.schema.Default != nil && reflect.DeepEqual(decode(n.schema.Default.Raw), n.value)
}

// decode reads JSON that is known to be valid.
func decode(text []byte) (value any) {
	_ = kjson.UnmarshalCaseSensitivePreserveInts(text, &value)
	return value
}

// withParents returns the outermost absent place on the way to the node, and a value for it that holds this one.
func (n *node) withParents(value any) (*node, any) {
	for ; n.parent.value == nil; n = n.parent {
		fields := smallestObject(n.parent)
		fields[n.name], value = value, fields
	}
	return n, value
}

// result returns the whole object with another value at the node.
func (n *node) result(value any) map[string]any {
	for ; n.parent != nil; n = n.parent {
		if items, isList := n.parent.value.([]any); isList {
			items = slices.Clone(items)
			items[n.index], value = value, items
			continue
		}
		fields, _ := n.parent.value.(map[string]any)
		if fields = maps.Clone(fields); value == nil {
			delete(fields, n.name)
		} else {
			fields[n.name] = value
		}
		value = fields
	}
	object, _ := value.(map[string]any)
	return object
}

// Patch is the body of a patch step.
type Patch struct {
	Type types.PatchType
	Body any
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// patch is a merge patch, which reads best, wherever one can say it.
func (n *node) patch(from, to any) Patch {
	merge, pointer := to, ""
	_, wasMap := from.(map[string]any)
	mergeable := !wasMap || to == nil
	for at := n; at.parent != nil; at = at.parent {
		if at.index >= 0 {
			mergeable, pointer = false, "/"+strconv.Itoa(at.index)+pointer
		} else {
			merge, pointer = map[string]any{at.name: merge}, "/"+pointerEscapes.Replace(at.name)+pointer
		}
	}
	operation := map[string]any{"op": "add", "path": pointer, "value": to}
	switch {
	case mergeable:
		return Patch{types.MergePatchType, merge}
	case to == nil:
		operation = map[string]any{"op": "remove", "path": pointer}
	case from != nil:
		operation["op"] = "replace"
	}
	return Patch{types.JSONPatchType, []any{operation}}
}
