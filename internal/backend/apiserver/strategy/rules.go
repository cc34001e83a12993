package strategy

import (
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	apivalidation "k8s.io/apimachinery/pkg/api/validation"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
)

// Rules is what a kind does beyond what every kind does. Any field may be left out.
//
// A write passes through Default, field ownership, Admit, mutating webhooks, Allocate, Prepare,
// Changed, Validate, Warn, Confirm and validating webhooks, in that order. Where a function takes
// old, it is nil on a create, and otherwise a private copy whose parts may be moved into the new one.
type Rules[T Object] struct {
	// Default runs on whatever is decoded, and again on what is stored.
	Default func(object T)
	// DefaultedOnRead reports whether a new object has defaults for what Prepare cleared. A real
	// server stores it without them, so that its first update is never a no-op.
	DefaultedOnRead func(object T) bool
	// Admit stands for the mutating admission plugins. It is not called for a Part.
	Admit func(cluster Cluster, object, old T) error
	// Allocate hands out addresses and ports. It is not called for a Part.
	Allocate func(cluster Cluster, object, old T) error
	// Claims names what an object holds that no other may, for Cluster.Claimed.
	Claims func(object T) []string
	// Prepare undoes what a client may not set, and sets what the server does.
	Prepare func(object, old T)
	// Changed says whether an update moves the generation. A kind without it has no generation.
	Changed func(object, old T) bool
	// ValidName judges names, and is by default a DNS subdomain. The server checks all of metadata.
	ValidName apivalidation.ValidateNameFunc
	// BareFinalizers lets a built-in kind take any finalizer with no domain, as custom kinds do.
	BareFinalizers bool
	// Validate judges the rest of the object, with the fields that an update may not change.
	Validate func(object, old T) field.ErrorList
	Warn     func(object, old T) []string
	// Confirm stands for the validating admission plugins. It is not called for a Part, and changes
	// neither object.
	Confirm func(cluster Cluster, object, old T) error
	// Unowned are the fields that a write to the object itself never comes to manage.
	Unowned *fieldpath.Set

	// CreateOnUpdate lets an update create the object.
	CreateOnUpdate bool
	// NeedsResourceVersion refuses an update that names none.
	NeedsResourceVersion bool

	// GracePeriod gives the seconds that a deletion takes. A kind without it goes at once.
	GracePeriod func(object T, requested *int64) int64
	// Terminate makes the first delete of an object only mark it, and adds to that mark.
	Terminate func(object T)
	// Held keeps a terminating object as a finalizer would.
	Held func(object T) bool
	// OrphansByDefault is for a delete that names no propagation policy.
	OrphansByDefault bool
	// OrphanWarning is the warning that such a delete gets.
	OrphanWarning string
	// IgnoresPropagation never adds the garbage collector's finalizers.
	IgnoresPropagation bool
	// ReturnsDeleted answers a delete with the object instead of a Status.
	ReturnsDeleted bool

	// Fields gives what field selectors see beside name and namespace, every key on every object.
	Fields func(object T) fields.Set
	// Columns follow Name in a table, and Cells fills them. The default is the creation time.
	Columns []metav1.TableColumnDefinition
	Cells   func(object T) []any

	Parts []Part[T]
	Scale *Scale[T]
}

// Part is a subresource that reads and writes the object itself, such as status.
type Part[T Object] struct {
	Name string
	// Verbs are by default get, patch and update.
	Verbs []string
	// Prepare puts back from old whatever the part may not change.
	Prepare  func(object, old T)
	Validate func(object, old T) field.ErrorList
	Unowned  *fieldpath.Set
}

// Scale is the scale subresource.
type Scale[T Object] struct {
	// Replicas is the path of the field that Set writes.
	Replicas fieldpath.Path
	Get      func(object T) (autoscalingv1.ScaleSpec, autoscalingv1.ScaleStatus, error)
	Set      func(object T, replicas int32) error
}

// NoReplicasError comes from Scale.Get, with the rest of its results, for an object that lacks the
// field at this path. Such a scale cannot be read, but it can be set.
type NoReplicasError string

func (e NoReplicasError) Error() string {
	return `the spec replicas field "` + string(e) + `" does not exist`
}

// Cluster is what rules may know of other objects. What it returns must not be changed.
type Cluster interface {
	// Get returns an object at its storage version, or nil.
	Get(resource schema.GroupResource, namespace, name string) Object
	// List returns the objects of a namespace, or with "" all, in order.
	List(resource schema.GroupResource, namespace string) []Object
	// Claimed reports whether a stored object holds a claim.
	Claimed(claim string) bool
	// Random returns a number in [0, n) that follows from the server's seed.
	Random(n int) int
}

// Paths returns the set of top-level fields with those names.
func Paths(names ...string) *fieldpath.Set {
	set := fieldpath.NewSet()
	for _, name := range names {
		set.Insert(fieldpath.MakePathOrDie(name))
	}
	return set
}

// Untyped returns the same rules for objects whose type is known only at run time.
func (r Rules[T]) Untyped() Rules[Object] {
	rules := Rules[Object]{
		Default: change(r.Default), DefaultedOnRead: read(r.DefaultedOnRead),
		Admit: consult(r.Admit), Allocate: consult(r.Allocate), Claims: read(r.Claims),
		Prepare: reconcile(r.Prepare), Changed: compare(r.Changed),
		ValidName: r.ValidName, Validate: compare(r.Validate), Warn: compare(r.Warn), Confirm: consult(r.Confirm), Unowned: r.Unowned,
		BareFinalizers: r.BareFinalizers, CreateOnUpdate: r.CreateOnUpdate, NeedsResourceVersion: r.NeedsResourceVersion,
		Terminate: change(r.Terminate), Held: read(r.Held),
		OrphansByDefault: r.OrphansByDefault, OrphanWarning: r.OrphanWarning,
		IgnoresPropagation: r.IgnoresPropagation, ReturnsDeleted: r.ReturnsDeleted,
		Fields: read(r.Fields), Columns: r.Columns, Cells: read(r.Cells),
	}
	if r.GracePeriod != nil {
		rules.GracePeriod = func(object Object, requested *int64) int64 { return r.GracePeriod(object.(T), requested) }
	}
	for _, part := range r.Parts {
		rules.Parts = append(rules.Parts, Part[Object]{
			Name: part.Name, Verbs: part.Verbs, Prepare: reconcile(part.Prepare), Validate: compare(part.Validate), Unowned: part.Unowned,
		})
	}
	if scale := r.Scale; scale != nil {
		rules.Scale = &Scale[Object]{
			Replicas: scale.Replicas,
			Get: func(object Object) (autoscalingv1.ScaleSpec, autoscalingv1.ScaleStatus, error) {
				return scale.Get(object.(T))
			},
			Set: func(object Object, replicas int32) error { return scale.Set(object.(T), replicas) },
		}
	}
	return rules
}

func orNil[T Object](object Object) T {
	typed, _ := object.(T)
	return typed
}

func change[T Object](rule func(T)) func(Object) {
	if rule == nil {
		return nil
	}
	return func(object Object) { rule(object.(T)) }
}

func read[T Object, R any](rule func(T) R) func(Object) R {
	if rule == nil {
		return nil
	}
	return func(object Object) R { return rule(object.(T)) }
}

func reconcile[T Object](rule func(T, T)) func(Object, Object) {
	if rule == nil {
		return nil
	}
	return func(object, old Object) { rule(object.(T), orNil[T](old)) }
}

func compare[T Object, R any](rule func(T, T) R) func(Object, Object) R {
	if rule == nil {
		return nil
	}
	return func(object, old Object) R { return rule(object.(T), orNil[T](old)) }
}

func consult[T Object](rule func(Cluster, T, T) error) func(Cluster, Object, Object) error {
	if rule == nil {
		return nil
	}
	return func(cluster Cluster, object, old Object) error { return rule(cluster, object.(T), orNil[T](old)) }
}
