// Package diff tells two states of an object apart, field by field.
package diff

import (
	"maps"
	"reflect"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

const managedFields = "metadata.managedFields"

// Objects lists the fields that differ, by path, with before as Want and after as Got. It leaves
// out what the server moves on every write, and hides the values of a Secret. An object that is
// missing on one side has no fields to compare.
func Objects(before, after *kube.Object) []verdict.Difference {
	if before == nil || after == nil {
		return nil
	}
	var found differences
	found.compare("", before.Object, after.Object)
	if len(found) == 0 && !reflect.DeepEqual(metadata(before)["managedFields"], metadata(after)["managedFields"]) {
		return []verdict.Difference{{Path: managedFields, Want: `"(field owners)"`, Got: `"(other field owners)"`}}
	}
	return Hide(kube.KeyOf(after), found)
}

func metadata(object *kube.Object) map[string]any {
	fields, _ := object.Object["metadata"].(map[string]any)
	return fields
}

type differences []verdict.Difference

func (d *differences) compare(path string, before, after any) {
	switch path {
	case "apiVersion", "metadata.resourceVersion", "metadata.generation", managedFields:
		return
	}
	if reflect.DeepEqual(before, after) {
		return
	}
	beforeMap, wasMap := before.(map[string]any)
	afterMap, isMap := after.(map[string]any)
	if (wasMap || before == nil) && (isMap || after == nil) && len(beforeMap)+len(afterMap) > 0 {
		names := slices.AppendSeq(slices.Collect(maps.Keys(beforeMap)), maps.Keys(afterMap))
		slices.Sort(names)
		for _, name := range slices.Compact(names) {
			d.compare(Field(path, name), beforeMap[name], afterMap[name])
		}
		return
	}
	beforeList, wasList := before.([]any)
	afterList, isList := after.([]any)
	if wasList && isList {
		d.compareLists(path, beforeList, afterList)
		return
	}
	if want, got := JSON(before), JSON(after); want != got {
		*d = append(*d, verdict.Difference{Path: path, Want: want, Got: got})
	}
}

// compareLists pairs items by their key where they have one, so that an insertion is one difference.
func (d *differences) compareLists(path string, before, after []any) {
	key := ListKey(before)
	if key == "" || key != ListKey(after) {
		for i := range max(len(before), len(after)) {
			d.compare(Index(path, i), itemAt(before, i), itemAt(after, i))
		}
		return
	}
	beforeNames, beforeItems := byKey(before, key)
	afterNames, afterItems := byKey(after, key)
	names := slices.Concat(beforeNames, afterNames)
	slices.Sort(names)
	names = slices.Compact(names)
	if len(names) == len(before) && len(names) == len(after) && !slices.Equal(beforeNames, afterNames) {
		*d = append(*d, verdict.Difference{Path: path, Want: JSON(beforeNames), Got: JSON(afterNames)})
	}
	for _, name := range names {
		d.compare(Item(path, key, name), beforeItems[name], afterItems[name])
	}
}

func itemAt(list []any, i int) any {
	if i < len(list) {
		return list[i]
	}
	return nil
}

func byKey(list []any, key string) (names []string, items map[string]any) {
	items = make(map[string]any, len(list))
	for _, item := range list {
		name := KeyValue(item, key)
		names = append(names, name)
		items[name] = item
	}
	return names, items
}

// ListKey returns the field, name or type, that tells every item of a list from the others, or "".
func ListKey(list []any) string {
	for _, key := range [...]string{"name", "type"} {
		seen := map[string]bool{}
		for _, item := range list {
			name := KeyValue(item, key)
			if name == "" {
				break
			}
			seen[name] = true
		}
		if len(list) > 0 && len(seen) == len(list) {
			return key
		}
	}
	return ""
}

// KeyValue returns the value of a list item's key.
func KeyValue(item any, key string) string {
	fields, _ := item.(map[string]any)
	name, _ := fields[key].(string)
	return name
}

// JSON writes a value as a Difference holds it: "" when it is absent.
func JSON(value any) string {
	if value == nil {
		return ""
	}
	return vars.JSON(value)
}

// Hidden stands for a value of a Secret.
const Hidden = `"(hidden)"`

// IsSecret reports whether a field of an object may hold a secret. Annotations count, because
// tools copy whole manifests into them.
func IsSecret(object kube.Key, path string) bool {
	return object.Group == "" && object.Kind == "Secret" &&
		(Covers("data", path) || Covers("stringData", path) || Covers("metadata.annotations", path))
}

// Hide replaces, in place, the secret values among the differences of an object.
func Hide(object kube.Key, found []verdict.Difference) []verdict.Difference {
	for i := range found {
		d := &found[i]
		if !IsSecret(object, d.Path) {
			continue
		}
		switch {
		case d.Want == "":
			d.Got = Hidden
		case d.Got == "":
			d.Want = Hidden
		default:
			d.Want, d.Got = Hidden, `"(hidden, and different)"`
		}
	}
	return found
}
