package strategy

import (
	"encoding/json"
	"fmt"
	"math"

	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apimachinery/pkg/runtime"
	kjson "sigs.k8s.io/json"
)

// Decode parses an object's JSON, and lists its unknown and duplicate fields. It sets no default.
func (k *Kind) Decode(body []byte) (object Object, strays []error, err error) {
	if !k.IsCustom() {
		object = k.New()
		strays, err = kjson.UnmarshalStrict(body, object)
		return object, strays, err
	}
	var fields map[string]any
	if strays, err = kjson.UnmarshalStrict(body, &fields); err != nil {
		return nil, nil, err
	}
	object, unknown, err := k.decodeCustom(fields)
	return object, append(strays, unknown...), err
}

// DecodeFields is Decode for JSON that has been parsed.
func (k *Kind) DecodeFields(fields map[string]any) (object Object, strays []error, err error) {
	if k.IsCustom() {
		return k.decodeCustom(runtime.DeepCopyJSON(fields))
	}
	body, err := json.Marshal(fields)
	if err != nil {
		return nil, nil, err
	}
	return k.Decode(body)
}

func (k *Kind) decodeCustom(fields map[string]any) (object Object, strays []error, err error) {
	custom, unknown, err := customFrom(fields)
	if err != nil {
		return nil, nil, err
	}
	pruned, err := k.Prune(custom)
	for _, path := range append(unknown, pruned...) {
		strays = append(strays, fmt.Errorf(`unknown field "%s"`, path))
	}
	return custom, strays, err
}

// FromFields turns unstructured data into an object of this kind, with no pruning or defaults.
func (k *Kind) FromFields(fields map[string]any) (Object, error) {
	if k.IsCustom() {
		custom, _, err := customFrom(runtime.DeepCopyJSON(fields))
		return custom, err
	}
	object := k.New()
	return object, runtime.DefaultUnstructuredConverter.FromUnstructured(fields, object)
}

// customFrom takes over fields, and also returns the paths of unknown metadata.
func customFrom(fields map[string]any) (*Custom, []string, error) {
	meta, found, unknown, err := objectmeta.GetObjectMetaWithOptions(fields, objectmeta.ObjectMetaOptions{ReturnUnknownFieldPaths: true})
	if err != nil {
		return nil, nil, err
	}
	custom := &Custom{Content: fields}
	if fields == nil {
		custom.Content = map[string]any{}
	}
	if found {
		custom.ObjectMeta = *meta
	}
	if len(custom.ManagedFields) == 0 {
		custom.ManagedFields = nil // An empty list clears them only on a built-in kind.
	}
	custom.APIVersion, _ = fields["apiVersion"].(string)
	custom.Kind, _ = fields["kind"].(string)
	delete(fields, "apiVersion")
	delete(fields, "kind")
	delete(fields, "metadata")
	return custom, unknown, nil
}

// Message is the protobuf form that every built-in type has.
type Message interface {
	Marshal() ([]byte, error)
	Unmarshal([]byte) error
}

// Normalize returns an object as it would be read back from storage: times in whole seconds, empty
// lists dropped, defaults filled in. It may change and reuse its argument.
func (k *Kind) Normalize(object Object) (Object, error) {
	normal := k.New()
	from, to := Message(Meta(object)), Message(Meta(normal))
	if custom, isCustom := object.(*Custom); isCustom {
		if _, err := k.Prune(custom); err != nil {
			return nil, err
		}
		normal.(*Custom).Content = wholeNumbers(custom.Content).(map[string]any)
	} else {
		from, to = object.(Message), normal.(Message)
	}
	encoded, err := from.Marshal()
	if err != nil {
		return nil, err
	}
	if err := to.Unmarshal(encoded); err != nil {
		return nil, err
	}
	k.Default(normal)
	return normal, nil
}

// wholeNumbers turns 2.0 into 2, in place, as writing and reading JSON would.
func wholeNumbers(value any) any {
	switch value := value.(type) {
	case map[string]any:
		for key, field := range value {
			value[key] = wholeNumbers(field)
		}
	case []any:
		for i, item := range value {
			value[i] = wholeNumbers(item)
		}
	case float64:
		if value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
			return int64(value)
		}
	}
	return value
}
