// Package managed tracks which manager owns which field, and carries out server-side apply.
package managed

import (
	"errors"
	"fmt"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/managedfields"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/structured-merge-diff/v6/typed"

	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// Manager keeps the managedFields of one kind's objects for writes through one subresource.
type Manager struct {
	Kind        *strategy.Kind
	Subresource string
	// Convert returns an object at another version, for managers who wrote at that one.
	Convert func(object strategy.Object, to *strategy.Kind) (strategy.Object, error)
}

// Update records in object that a manager wrote it over live, which is nil for a new object.
func (m Manager) Update(live *store.Version, object strategy.Object, manager string) {
	if !m.updateDirectly(live, object, manager) {
		m.updateByLibrary(live, object, manager)
	}
}

func (m Manager) updateByLibrary(live *store.Version, object strategy.Object, manager string) {
	library, err := m.library()
	before := m.orEmpty(live)
	if err == nil {
		_, err = library.Update(before, object, manager)
	}
	if err != nil {
		// An object that does not fit its schema is left to validation.
		object.SetManagedFields(before.GetManagedFields())
	}
}

// Apply returns live, which is nil for a new object, merged with a manager's configuration.
func (m Manager) Apply(live *store.Version, configuration map[string]any, manager string, force bool) (strategy.Object, error) {
	library, err := m.library()
	if err != nil {
		return nil, err
	}
	merged, err := library.Apply(m.orEmpty(live), &unstructured.Unstructured{Object: configuration}, manager, force)
	if err != nil {
		return nil, err
	}
	return merged.(strategy.Object), nil
}

func (m Manager) orEmpty(live *store.Version) strategy.Object {
	if live == nil {
		return m.Kind.New()
	}
	return strategy.Copy(live.Object)
}

// unowned returns the fields that such a write never comes to manage, or nil.
func (m Manager) unowned(kind *strategy.Kind) *fieldpath.Set {
	if part := kind.Part(m.Subresource); part != nil {
		return part.Unowned
	}
	return kind.Rules.Unowned
}

func (m Manager) library() (*managedfields.FieldManager, error) {
	unowned := map[fieldpath.APIVersion]*fieldpath.Set{}
	for _, kind := range m.Kind.Family.Versions {
		if set := m.unowned(kind); set != nil {
			unowned[fieldpath.APIVersion(kind.APIVersion())] = set
		}
	}
	create, types := managedfields.NewDefaultFieldManager, scheme{m}
	if m.Kind.IsCustom() {
		create = managedfields.NewDefaultCRDFieldManager
	}
	return create(types, types, types, types, m.Kind.GroupVersionKind, m.Kind.GroupVersion(), m.Subresource, fieldpath.NewExcludeFilterSetMap(unowned))
}

// scheme shows a family of kinds to apimachinery's field manager.
type scheme struct{ manager Manager }

func (s scheme) kind(name schema.GroupVersionKind) (*strategy.Kind, error) {
	if kind := s.manager.Kind.Family.Version(name.GroupVersion()); kind != nil && kind.Kind == name.Kind {
		return kind, nil
	}
	return nil, runtime.NewNotRegisteredErrForKind("rehearse", name)
}

func (s scheme) ObjectToTyped(object runtime.Object, options ...typed.ValidationOptions) (*typed.TypedValue, error) {
	kind, err := s.kind(object.GetObjectKind().GroupVersionKind())
	if err != nil {
		return nil, err
	}
	if given, isUnstructured := object.(*unstructured.Unstructured); isUnstructured {
		return kind.Schema().FromUnstructured(given.Object, options...)
	}
	return kind.Schema().FromUnstructured(strategy.Fields(object.(strategy.Object), nil), options...)
}

func (scheme) TypedToObject(value *typed.TypedValue) (runtime.Object, error) {
	fields, isMap := value.AsValue().Unstructured().(map[string]any)
	if !isMap {
		return nil, errors.New("the merged value is not an object")
	}
	return &unstructured.Unstructured{Object: fields}, nil
}

func (s scheme) ConvertToVersion(in runtime.Object, target runtime.GroupVersioner) (runtime.Object, error) {
	from, err := s.kind(in.GetObjectKind().GroupVersionKind())
	if err != nil {
		return nil, err
	}
	to, err := s.kind(target.(schema.GroupVersion).WithKind(from.Kind))
	if err != nil {
		return nil, err
	}
	object, isTyped := in.(strategy.Object)
	if !isTyped {
		if object, err = from.FromFields(in.(*unstructured.Unstructured).Object); err != nil {
			return nil, err
		}
	}
	if to == from {
		return object, nil
	}
	return s.manager.Convert(object, to)
}

func (s scheme) New(name schema.GroupVersionKind) (runtime.Object, error) {
	kind, err := s.kind(name)
	if err != nil {
		return nil, err
	}
	return kind.New(), nil
}

func (s scheme) Default(object runtime.Object) { s.manager.Kind.Default(object.(strategy.Object)) }

func (scheme) Convert(in, _, _ any) error { return fmt.Errorf("cannot convert %T in place", in) }

func (scheme) ConvertFieldLabel(_ schema.GroupVersionKind, label, value string) (string, string, error) {
	return label, value, nil
}
