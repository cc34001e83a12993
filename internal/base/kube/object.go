// Package kube is the harness's own small view of a Kubernetes API: objects of any kind, the
// catalog of kinds, and a client with no cache, rate limit or retry.
package kube

import (
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

// Object is an API object of any kind. One that was handed to another package is never changed.
type Object = unstructured.Unstructured

// Key names an object, whatever its version or UID.
type Key struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name,omitempty"`
}

// KeyOf returns the key of an object.
func KeyOf(object *Object) Key {
	kind := object.GroupVersionKind()
	return Key{Group: kind.Group, Kind: kind.Kind, Namespace: object.GetNamespace(), Name: object.GetName()}
}

// GroupKind returns the key's kind.
func (k Key) GroupKind() schema.GroupKind { return schema.GroupKind{Group: k.Group, Kind: k.Kind} }

// String returns the short form that people read, such as deployment/web.
func (k Key) String() string {
	if k.Name == "" {
		return strings.ToLower(k.Kind)
	}
	return strings.ToLower(k.Kind) + "/" + k.Name
}

// Compare orders keys by group, kind, namespace and name.
func (k Key) Compare(other Key) int {
	for _, pair := range [...][2]string{{k.Group, other.Group}, {k.Kind, other.Kind}, {k.Namespace, other.Namespace}} {
		if order := strings.Compare(pair[0], pair[1]); order != 0 {
			return order
		}
	}
	return strings.Compare(k.Name, other.Name)
}

// IsEvent reports whether the key names an Event of either API group.
func (k Key) IsEvent() bool {
	return k.Kind == "Event" && (k.Group == "" || k.Group == "events.k8s.io")
}

// IsLease reports whether the key names a Lease.
func (k Key) IsLease() bool { return k.Kind == "Lease" && k.Group == "coordination.k8s.io" }

// IsEventOrLease reports whether the key names an Event or a Lease, whose writes are no changes.
func (k Key) IsEventOrLease() bool { return k.IsEvent() || k.IsLease() }

// Change is one committed write, as a watch reports it.
type Change struct {
	// Type is Added, Modified or Deleted.
	Type watch.EventType `json:"type"`
	// Object is the state after the write, or the last state of a deleted object.
	Object *Object `json:"object"`
	// Typed is the same state in the server's own Go type, from a server in this process. It is never
	// changed.
	Typed runtime.Object `json:"-"`
}
