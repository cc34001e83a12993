package operator

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

type crd = apiextensionsv1.CustomResourceDefinition

// interned holds one CRD for each content, because backends cache what they derive by pointer.
var interned sync.Map

func intern(object *kube.Object) (*crd, error) {
	text, err := json.Marshal(object.Object)
	if err != nil {
		return nil, err
	}
	digest := sha256.Sum256(text)
	if known, found := interned.Load(digest); found {
		return known.(*crd), nil
	}
	definition := &crd{}
	if err := json.Unmarshal(text, definition); err != nil {
		return nil, err
	}
	// A copy taken from a cluster carries fields that only a server may set.
	definition.ObjectMeta = metav1.ObjectMeta{Name: definition.Name, Labels: definition.Labels, Annotations: definition.Annotations}
	definition.Status = apiextensionsv1.CustomResourceDefinitionStatus{}
	apiextensionsv1.SetDefaults_CustomResourceDefinitionSpec(&definition.Spec)
	known, _ := interned.LoadOrStore(digest, definition)
	return known.(*crd), nil
}

// definitions decodes CRDs. One in a later source replaces its namesake in an earlier source.
func (r *reader) definitions(sources ...[]scenario.Manifest) []*crd {
	var all []*crd
	for _, source := range sources {
		var decoded []*crd
		places := map[string]scenario.Position{}
		for _, manifest := range source {
			definition, err := intern(manifest.Object)
			if err != nil {
				r.failf("%s: %w", manifest.At, err)
				continue
			}
			if slices.Contains(decoded, definition) {
				continue
			}
			if first, twice := places[definition.Name]; twice {
				r.failf("%s: the CRD %s differs from the one at %s", manifest.At, definition.Name, first)
				continue
			}
			places[definition.Name] = manifest.At
			decoded = append(decoded, definition)
		}
		all = mergeCRDs(all, decoded)
	}
	return all
}

func mergeCRDs(earlier, later []*crd) []*crd {
	kept := slices.DeleteFunc(slices.Clone(earlier), func(old *crd) bool {
		return slices.ContainsFunc(later, func(definition *crd) bool { return definition.Name == old.Name })
	})
	return append(kept, later...)
}

func (r *reader) reconciled(own, all []*crd) []schema.GroupKind {
	var kinds []schema.GroupKind
	if len(r.Reconciles) == 0 {
		for _, definition := range own {
			kinds = append(kinds, schema.GroupKind{Group: definition.Spec.Group, Kind: definition.Spec.Names.Kind})
		}
		return kinds
	}
	catalog := catalogOf(all)
	for _, name := range r.Reconciles {
		resource, err := catalog.Resolve(name)
		if err != nil {
			r.failf("reconciles: %w", err)
			continue
		}
		kinds = append(kinds, resource.GroupKind())
	}
	return kinds
}
