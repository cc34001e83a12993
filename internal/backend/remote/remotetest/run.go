// Package remotetest holds the tests that every backend on a real server must pass.
package remotetest

import (
	"maps"
	"slices"
	"sync"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// Run is an open world, and what it has reported. Its methods fail the test on an error.
type Run struct {
	backend.World
	Client *kube.Client
	t      *testing.T

	mutex   sync.Mutex
	changes []kube.Change
}

// Open begins a run that ends with the test, unless it is closed before.
func Open(t *testing.T, b backend.Backend, crds ...*apiextensionsv1.CustomResourceDefinition) *Run {
	t.Helper()
	r := &Run{t: t}
	world, err := b.Open(t.Context(), backend.Setup{CRDs: crds, OnChange: func(change kube.Change) {
		r.mutex.Lock()
		defer r.mutex.Unlock()
		r.changes = append(r.changes, change)
	}})
	r.Must(err)
	r.World, r.Client = world, &kube.Client{Transport: world.Transport(), Strict: true}
	t.Cleanup(r.End)
	return r
}

// Must fails the test on an error.
func (r *Run) Must(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

// End closes the world.
func (r *Run) End() { r.Must(r.Close(r.t.Context())) }

// Resource finds a kind by any of its names.
func (r *Run) Resource(kind string) kube.Resource {
	r.t.Helper()
	resource, err := r.Catalog().Resolve(kind)
	r.Must(err)
	return resource
}

// Create stores an object given as YAML, by default in the run's namespace.
func (r *Run) Create(kind, text string) *kube.Object {
	r.t.Helper()
	resource := r.Resource(kind)
	body, err := yaml.YAMLToJSON([]byte(text))
	r.Must(err)
	object, err := kube.Decode(body)
	r.Must(err)
	object.SetAPIVersion(resource.APIVersion())
	object.SetKind(resource.Kind)
	if resource.Namespaced && object.GetNamespace() == "" {
		object.SetNamespace(r.Namespace())
	}
	object, err = r.Client.Create(r.t.Context(), resource, object)
	r.Must(err)
	return object
}

// Merge applies a merge patch to an object.
func (r *Run) Merge(object *kube.Object, patch string) {
	r.t.Helper()
	_, err := r.Client.Patch(r.t.Context(), r.Resource(object.GetKind()), object.GetNamespace(), object.GetName(),
		kube.Patch{Type: types.MergePatchType, Body: []byte(patch)})
	r.Must(err)
}

// Delete deletes an object.
func (r *Run) Delete(object *kube.Object, cascade metav1.DeletionPropagation) {
	r.t.Helper()
	r.Must(r.Client.Delete(r.t.Context(), r.Resource(object.GetKind()), object.GetNamespace(), object.GetName(),
		metav1.DeleteOptions{PropagationPolicy: &cascade}))
}

// Exists asks the server whether it has an object.
func (r *Run) Exists(object *kube.Object) bool {
	r.t.Helper()
	_, err := r.Client.Get(r.t.Context(), r.Resource(object.GetKind()), object.GetNamespace(), object.GetName())
	if !apierrors.IsNotFound(err) {
		r.Must(err)
	}
	return err == nil
}

// Events syncs, and returns the types of the changes reported for an object.
func (r *Run) Events(object *kube.Object) []watch.EventType {
	r.t.Helper()
	var events []watch.EventType
	for _, change := range r.synced() {
		if change.Object.GetUID() == object.GetUID() {
			events = append(events, change.Type)
		}
	}
	return events
}

// Reported syncs, and returns the objects of a kind that the changes add up to.
func (r *Run) Reported(kind string) []*kube.Object {
	r.t.Helper()
	objects := map[kube.Key]*kube.Object{}
	for _, change := range r.synced() {
		if change.Type == watch.Deleted {
			delete(objects, kube.KeyOf(change.Object))
		} else if change.Object.GetKind() == kind {
			objects[kube.KeyOf(change.Object)] = change.Object
		}
	}
	return slices.Collect(maps.Values(objects))
}

func (r *Run) synced() []kube.Change {
	r.t.Helper()
	r.Must(r.Sync(r.t.Context()))
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return slices.Clone(r.changes)
}

// Widgets returns a CRD whose spec has one field, a string.
func Widgets(field string) *apiextensionsv1.CustomResourceDefinition {
	type schemas = map[string]apiextensionsv1.JSONSchemaProps
	return &apiextensionsv1.CustomResourceDefinition{
		ObjectMeta: metav1.ObjectMeta{Name: "widgets.test.example.com"},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: "test.example.com", Scope: apiextensionsv1.NamespaceScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: "Widget", Plural: "widgets"},
			Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{
				Name: "v1", Served: true, Storage: true,
				Schema: &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{
					Type: "object", Properties: schemas{"spec": {Type: "object", Properties: schemas{field: {Type: "string"}}}},
				}},
			}},
		},
	}
}
