package strategy

import (
	"encoding/json"
	"maps"
	"reflect"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
)

// Object is a pointer to a built-in kind's struct, or to a Custom.
type Object interface {
	runtime.Object
	metav1.Object
	metav1.ObjectMetaAccessor
}

// Meta returns an object's own metadata, not a copy.
func Meta(object Object) *metav1.ObjectMeta { return object.GetObjectMeta().(*metav1.ObjectMeta) }

// Copy returns a deep copy.
func Copy(object Object) Object { return object.DeepCopyObject().(Object) }

// Shallow returns a copy whose fields may be replaced, but not changed in place.
func Shallow(object Object) Object {
	value := reflect.ValueOf(object).Elem()
	shallow := reflect.New(value.Type())
	shallow.Elem().Set(value)
	return shallow.Interface().(Object)
}

// Custom is an object of a kind with no Go type. Its metadata is typed all the same, since every
// request reads it and an Unstructured parses it anew each time.
type Custom struct {
	metav1.TypeMeta
	metav1.ObjectMeta
	// Content holds every top-level field but apiVersion, kind and metadata.
	Content map[string]any
}

// DeepCopyObject implements runtime.Object.
func (c *Custom) DeepCopyObject() runtime.Object {
	return &Custom{TypeMeta: c.TypeMeta, ObjectMeta: *c.DeepCopy(), Content: runtime.DeepCopyJSON(c.Content)}
}

// MarshalJSON implements json.Marshaler.
func (c *Custom) MarshalJSON() ([]byte, error) { return json.Marshal(c.With(&c.ObjectMeta)) }

// With returns the whole object around some form of its metadata. It shares Content's values.
func (c *Custom) With(metadata any) map[string]any {
	whole := make(map[string]any, len(c.Content)+3)
	maps.Copy(whole, c.Content)
	whole["apiVersion"], whole["kind"], whole["metadata"] = c.APIVersion, c.Kind, metadata
	return whole
}
