package strategy

import (
	"reflect"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/structured-merge-diff/v6/typed"
)

// AllVerbs returns the verbs of an ordinary kind.
func AllVerbs() []string {
	return []string{"create", "delete", "deletecollection", "get", "list", "patch", "update", "watch"}
}

// Typed describes a cluster-scoped kind with a Go type, one version and every verb.
func Typed[T Object](version schema.GroupVersion, plural string, rules Rules[T]) *Kind {
	goType := reflect.TypeFor[T]().Elem()
	kind := &Kind{
		GroupVersionKind: version.WithKind(goType.Name()),
		Plural:           plural, Singular: strings.ToLower(goType.Name()), ListKind: goType.Name() + "List",
		Verbs: AllVerbs(), Rules: rules.Untyped(),
	}
	kind.New = func() Object {
		object := reflect.New(goType).Interface().(Object)
		object.GetObjectKind().SetGroupVersionKind(kind.GroupVersionKind)
		return object
	}
	kind.Schema = sync.OnceValue(func() typed.ParseableType { return schemaOf(kind.New()) })
	kind.Family = &Family{Versions: []*Kind{kind}, Storage: kind}
	return kind
}
