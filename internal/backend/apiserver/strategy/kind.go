// Package strategy describes a kind to the in-memory API server: its names, and the rules that set
// it apart from other kinds. Built-in and custom kinds are described in the same way.
package strategy

import (
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// Kind is one version of one kind. It is shared by every server of a process and never changed.
type Kind struct {
	schema.GroupVersionKind
	Plural, Singular, ListKind string
	ShortNames, Categories     []string
	Namespaced                 bool
	Verbs                      []string
	// Actions are the subresources that are no part of the object, such as exec and eviction.
	Actions []Action
	// Deprecation is a warning for every request.
	Deprecation string

	// New returns an empty object with its apiVersion and kind.
	New func() Object
	// Schema says how the kind's fields are merged and owned.
	Schema func() typed.ParseableType
	// Prune drops the fields that a custom kind's schema lacks, and returns their paths.
	Prune func(*Custom) ([]string, error)
	// OpenAPI is a custom kind's schema as it was given.
	OpenAPI *apiextensionsv1.JSONSchemaProps
	Rules   Rules[Object]

	Family *Family
}

// Action is a subresource with a kind of its own.
type Action struct {
	Name  string
	Kind  schema.GroupVersionKind
	Verbs []string
}

// Family is the versions under which the same objects are served.
type Family struct {
	Versions []*Kind
	// Storage is the version in which objects are written.
	Storage *Kind
	// Convert returns a copy of a built-in object at another of Versions.
	Convert func(object Object, to *Kind) Object
	// Webhook converts custom objects. Without it only their apiVersion changes.
	Webhook *apiextensionsv1.WebhookConversion
}

// Version returns the family's member with that apiVersion, or nil.
func (f *Family) Version(version schema.GroupVersion) *Kind {
	for _, kind := range f.Versions {
		if kind.GroupVersion() == version {
			return kind
		}
	}
	return nil
}

// Resource returns the group and plural, as errors name them.
func (k *Kind) Resource() schema.GroupResource {
	return schema.GroupResource{Group: k.Group, Resource: k.Plural}
}

// APIVersion returns the apiVersion of the kind's objects.
func (k *Kind) APIVersion() string { return k.GroupVersion().String() }

// IsCustom reports whether the kind's objects are of type Custom, and so have no protobuf form.
func (k *Kind) IsCustom() bool { return k.Prune != nil }

// Part returns the subresource of that name, or nil.
func (k *Kind) Part(name string) *Part[Object] {
	for i := range k.Rules.Parts {
		if k.Rules.Parts[i].Name == name {
			return &k.Rules.Parts[i]
		}
	}
	return nil
}

// Default fills in an object's defaults.
func (k *Kind) Default(object Object) {
	if k.Rules.Default != nil {
		k.Rules.Default(object)
	}
}
