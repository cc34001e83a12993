// Package custom describes CustomResourceDefinitions, and the kinds that they define, to the
// in-memory API server. Schemas are enforced by the real server's own libraries.
package custom

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

// Family returns every version of a definition's kind, served or not, the most preferred first.
// Schemas are compiled when they are first used.
func Family(definition *apiextensionsv1.CustomResourceDefinition) *strategy.Family {
	family := &strategy.Family{}
	spec, names := &definition.Spec, definition.Spec.Names
	if spec.Conversion != nil && spec.Conversion.Strategy == apiextensionsv1.WebhookConverter {
		family.Webhook = spec.Conversion.Webhook
	}
	for i := range spec.Versions {
		defined := &spec.Versions[i]
		kind := &strategy.Kind{
			GroupVersionKind: schema.GroupVersionKind{Group: spec.Group, Version: defined.Name, Kind: names.Kind},
			Plural:           names.Plural, Singular: cmp.Or(names.Singular, strings.ToLower(names.Kind)),
			ListKind: cmp.Or(names.ListKind, names.Kind+"List"), ShortNames: names.ShortNames, Categories: names.Categories,
			Namespaced: spec.Scope == apiextensionsv1.NamespaceScoped, Deprecation: deprecation(spec, defined), Family: family,
		}
		if defined.Served {
			kind.Verbs = []string{"delete", "deletecollection", "get", "list", "patch", "create", "update", "watch"}
		}
		typeMeta := metav1.TypeMeta{APIVersion: kind.APIVersion(), Kind: kind.Kind}
		kind.New = func() strategy.Object { return &strategy.Custom{TypeMeta: typeMeta, Content: map[string]any{}} }
		if defined.Schema != nil {
			kind.OpenAPI = defined.Schema.OpenAPIV3Schema
		}
		addRules(kind, defined)
		if defined.Storage || family.Storage == nil {
			family.Storage = kind
		}
		family.Versions = append(family.Versions, kind)
	}
	slices.SortFunc(family.Versions, func(a, b *strategy.Kind) int {
		return version.CompareKubeAwareVersionStrings(b.Version, a.Version)
	})
	return family
}

func deprecation(spec *apiextensionsv1.CustomResourceDefinitionSpec, defined *apiextensionsv1.CustomResourceDefinitionVersion) string {
	if !defined.Deprecated {
		return ""
	}
	if defined.DeprecationWarning != nil {
		return *defined.DeprecationWarning
	}
	best := defined.Name
	for _, other := range spec.Versions {
		if other.Served && !other.Deprecated && version.CompareKubeAwareVersionStrings(other.Name, best) > 0 {
			best = other.Name
		}
	}
	warning := fmt.Sprintf("%s/%s %s is deprecated", spec.Group, defined.Name, spec.Names.Kind)
	if best != defined.Name {
		warning += fmt.Sprintf("; use %s/%s %s", spec.Group, best, spec.Names.Kind)
	}
	return warning
}
