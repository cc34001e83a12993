package operator

import (
	"crypto/sha256"
	"encoding/json"
	"slices"
	"sync"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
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
func (r *reader) definitions(sources ...[]yamlfile.Object) []*crd {
	var all []*crd
	for _, source := range sources {
		var decoded []*crd
		places := map[string]yamlfile.Position{}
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

func (r *reader) reconciled(own, all []*crd, catalogOf CatalogFunc) []schema.GroupKind {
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

// Converted returns the CRDs whose conversion webhook the controller serves.
func (op *Operator) Converted() []*apiextensionsv1.CustomResourceDefinition {
	return slices.DeleteFunc(slices.Clone(op.CRDs), func(definition *crd) bool {
		return definition.Spec.Conversion == nil || definition.Spec.Conversion.Strategy != apiextensionsv1.WebhookConverter
	})
}

// withoutConversion drops the conversion webhooks of CRDs whose controllers are not running.
func withoutConversion(manifests []yamlfile.Object) []yamlfile.Object {
	for i, manifest := range manifests {
		if _, found, _ := unstructured.NestedFieldNoCopy(manifest.Object.Object, "spec", "conversion"); found {
			manifests[i].Object = manifest.Object.DeepCopy()
			unstructured.RemoveNestedField(manifests[i].Object.Object, "spec", "conversion")
		}
	}
	return manifests
}

// withPatches folds each CRD that has a conversion and no versions, as kubebuilder's patches do,
// into its namesake.
func (r *reader) withPatches(manifests []yamlfile.Object) []yamlfile.Object {
	var whole, patches []yamlfile.Object
	for _, manifest := range manifests {
		if spec, _ := manifest.Object.Object["spec"].(map[string]any); spec["versions"] == nil && spec["conversion"] != nil {
			patches = append(patches, manifest)
		} else {
			whole = append(whole, manifest)
		}
	}
	for _, patch := range patches {
		i := slices.IndexFunc(whole, func(manifest yamlfile.Object) bool { return manifest.Object.GetName() == patch.Object.GetName() })
		if i < 0 {
			r.failf("%s: this patches the CRD %s, which is not among the crds", patch.At, patch.Object.GetName())
			continue
		}
		conversion, _, _ := unstructured.NestedFieldNoCopy(patch.Object.Object, "spec", "conversion")
		whole[i].Object = whole[i].Object.DeepCopy()
		if err := unstructured.SetNestedField(whole[i].Object.Object, conversion, "spec", "conversion"); err != nil {
			r.failf("%s: %w", whole[i].At, err)
		}
	}
	return whole
}
