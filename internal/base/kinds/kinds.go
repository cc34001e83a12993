// Package kinds describes the fields of built-in and custom kinds, as far as matching and linting
// need them. Schemas are made on first use and kept.
package kinds

import (
	"reflect"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/kubernetes/scheme"
)

// Kinds holds the schemas of the built-in kinds and of some CRDs. It is safe for concurrent use.
// A nil Kinds knows the built-in ones.
type Kinds struct {
	custom map[schema.GroupVersionKind]func() *Schema
}

// New is cheap: keep its result for as long as the CRDs stay the same. Of two CRDs for one kind
// the later counts.
func New(crds []*apiextensionsv1.CustomResourceDefinition) *Kinds {
	kinds := &Kinds{custom: map[schema.GroupVersionKind]func() *Schema{}}
	for _, crd := range crds {
		for _, version := range crd.Spec.Versions {
			if validation := version.Schema; validation != nil && validation.OpenAPIV3Schema != nil {
				kind := schema.GroupVersionKind{Group: crd.Spec.Group, Version: version.Name, Kind: crd.Spec.Names.Kind}
				kinds.custom[kind] = sync.OnceValue(func() *Schema { return ofResource(validation.OpenAPIV3Schema) })
			}
		}
	}
	return kinds
}

// Schema describes the objects of a kind. It is nil for a kind that is not known.
func (k *Kinds) Schema(kind schema.GroupVersionKind) *Schema {
	if k != nil && k.custom[kind] != nil {
		return k.custom[kind]()
	}
	if kind == apiextensionsv1.SchemeGroupVersion.WithKind("CustomResourceDefinition") {
		return ofGoType(reflect.TypeFor[apiextensionsv1.CustomResourceDefinition]())
	}
	if goType, builtIn := scheme.Scheme.AllKnownTypes()[kind]; builtIn {
		return ofGoType(goType)
	}
	return nil
}
