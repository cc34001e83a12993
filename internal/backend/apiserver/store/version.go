package store

import (
	"bytes"
	"encoding/json"
	"slices"
	"strconv"
	"sync/atomic"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// Version is one state of one object. It never changes, and is encoded at most once.
type Version struct {
	Kind   *strategy.Kind
	Object strategy.Object
	// Protobuf is the object's message, or that of a custom object's metadata.
	Protobuf []byte

	json      atomic.Pointer[[]byte]
	fields    atomic.Pointer[map[string]any]
	preloaded bool
	// undefaulted says that a real server would hold less than this, and so take any write as a change.
	undefaulted bool
}

// NewVersion takes over an object.
func NewVersion(kind *strategy.Kind, object strategy.Object) *Version {
	object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
	return &Version{Kind: kind, Object: object, Protobuf: protobufOf(object)}
}

// Preloaded returns a Version that any number of stores may start with.
func Preloaded(kind *strategy.Kind, object strategy.Object) *Version {
	object.SetResourceVersion(strconv.Itoa(firstRevision))
	version := NewVersion(kind, object)
	version.preloaded = true
	return version
}

func protobufOf(object strategy.Object) []byte {
	message := strategy.Message(strategy.Meta(object))
	if _, isCustom := object.(*strategy.Custom); !isCustom {
		message = object.(strategy.Message)
	}
	return Must(message.Marshal())
}

// Must is for encoding what was decoded before, which cannot fail.
func Must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Meta returns the object's metadata.
func (v *Version) Meta() *metav1.ObjectMeta { return strategy.Meta(v.Object) }

// At returns the same state under another resourceVersion.
func (v *Version) At(revision int64) *Version {
	object := strategy.Shallow(v.Object)
	object.SetResourceVersion(strconv.FormatInt(revision, 10))
	return NewVersion(v.Kind, object)
}

// JSON returns the object's JSON.
func (v *Version) JSON() []byte {
	if cached := v.json.Load(); cached != nil {
		return *cached
	}
	var value any = v.Object
	if custom, isCustom := v.Object.(*strategy.Custom); isCustom {
		value = custom.With(&custom.ObjectMeta)
	}
	encoded := slices.Clip(Must(json.Marshal(value)))
	v.json.Store(&encoded)
	return encoded
}

// Fields returns the object as unstructured data, without its managedFields.
func (v *Version) Fields() map[string]any {
	if cached := v.fields.Load(); cached != nil {
		return *cached
	}
	fields := strategy.Fields(v.Object, nil)
	v.fields.Store(&fields)
	return fields
}

// inherit converts the object now, sharing what it can with the state that it replaces, which then
// keeps only its encodings.
func (v *Version) inherit(previous *Version) {
	if similar := previous.fields.Load(); similar != nil {
		fields := strategy.Fields(v.Object, *similar)
		v.fields.Store(&fields)
		if !previous.preloaded {
			previous.fields.Store(nil)
		}
	}
}

// Same reports whether storing a normalized object would change nothing but the times at which
// managers last wrote.
func (v *Version) Same(object strategy.Object) bool {
	if v.undefaulted || object.GetObjectKind().GroupVersionKind() != v.Kind.GroupVersionKind ||
		!slices.EqualFunc(object.GetManagedFields(), v.Meta().ManagedFields, SameButForTime) {
		return false
	}
	object = strategy.Shallow(object)
	object.SetManagedFields(v.Meta().ManagedFields)
	if !bytes.Equal(protobufOf(object), v.Protobuf) {
		return false
	}
	custom, isCustom := object.(*strategy.Custom)
	return !isCustom || strategy.EqualFields(custom.Content, v.Object.(*strategy.Custom).Content)
}

// SameButForTime reports whether two entries give the same manager the same fields.
func SameButForTime(a, b metav1.ManagedFieldsEntry) bool {
	return a.Manager == b.Manager && a.Operation == b.Operation && a.APIVersion == b.APIVersion &&
		a.Subresource == b.Subresource && bytes.Equal(a.FieldsV1.GetRawBytes(), b.FieldsV1.GetRawBytes())
}

// Size returns the bytes that a real server would store.
func (v *Version) Size() int {
	if v.Kind.IsCustom() {
		return len(v.JSON())
	}
	return len(v.Protobuf)
}
