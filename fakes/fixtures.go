package fakes

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

var (
	namespaces  = corev1.SchemeGroupVersion.WithResource("namespaces")
	definitions = apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
)

// seed stores a fixture as it is given. Fixtures often have no UID, so an object and the references
// to it each get the one that follows from its name.
func (c *Cluster) seed(resource schema.GroupVersionResource, object *kube.Object, replaces bool) error {
	if err := c.openNamespace(object.GetNamespace()); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if object.GetUID() == "" {
		object.SetUID(uidOf(kube.KeyOf(object)))
	}
	if owners := object.GetOwnerReferences(); owners != nil {
		for i, owner := range owners {
			if owner.UID == "" {
				owners[i].UID = c.ownerUID(owner, object.GetNamespace())
			}
		}
		object.SetOwnerReferences(owners)
	}
	settles := replaces
	if resource == namespaces && object.GetDeletionTimestamp() == nil {
		object.Object["spec"] = map[string]any{"finalizers": []corev1.FinalizerName{corev1.FinalizerKubernetes}}
		// A fixture takes the place of a namespace that was made on demand, or by the server.
		replaces = replaces || c.find(kube.KeyOf(object)) != nil
	}
	if err := c.store(resource, object.Object, replaces); err != nil || !settles {
		return err
	}
	return c.settle(context.Background())
}

func (c *Cluster) store(resource schema.GroupVersionResource, object any, replaces bool) error {
	body, err := json.Marshal(object)
	if err != nil {
		return err
	}
	return c.server.Seed(resource, body, replaces)
}

func (c *Cluster) find(key kube.Key) *kube.Object {
	resource, _ := c.server.Catalog().ForKind(key.GroupKind())
	// An object that cannot be read is as good as absent here.
	object, _ := (&kube.Client{Transport: c.server}).Get(context.Background(), resource, key.Namespace, key.Name)
	return object
}

func (c *Cluster) ownerUID(owner metav1.OwnerReference, namespace string) types.UID {
	kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind).GroupKind()
	resource, served := c.server.Catalog().ForKind(kind)
	if !served {
		return uidOf(kube.Key{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: owner.Name})
	}
	key := resource.Key(namespace, owner.Name)
	if stored := c.find(key); stored != nil {
		return stored.GetUID()
	}
	return uidOf(key)
}

func uidOf(key kube.Key) types.UID {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%s/%s/%s", key.Group, key.Kind, key.Namespace, key.Name))
	return types.UID(fmt.Sprintf("%x-%x-%x-%x-%x", sum[:4], sum[4:6], sum[6:8], sum[8:10], sum[10:16]))
}

// openNamespace makes a namespace that has never existed, since tests written for client-go's fakes
// do not make theirs. One that was deleted stays so.
func (c *Cluster) openNamespace(name string) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if name == "" || c.namespaces[name] {
		return nil
	}
	err := c.store(namespaces, &corev1.Namespace{
		TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Namespace"}, ObjectMeta: metav1.ObjectMeta{Name: name},
		Spec: corev1.NamespaceSpec{Finalizers: []corev1.FinalizerName{corev1.FinalizerKubernetes}},
	}, false)
	if apierrors.IsAlreadyExists(err) {
		c.namespaces[name] = true
		return nil
	}
	return err
}

// serve installs a CRD with no schema for each custom kind that the cluster lacks.
func (c *Cluster) serve(kinds []*goKind) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	var missing []*apiextensionsv1.CustomResourceDefinition
	byName := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, kind := range kinds {
		if _, served := c.server.Catalog().ForPlural(kind.resource.Group, kind.resource.Resource); served || kind.builtIn() {
			continue
		}
		name := kind.resource.GroupResource().String()
		if byName[name] == nil {
			byName[name] = kind.definition()
			missing = append(missing, byName[name])
		}
		spec := &byName[name].Spec
		spec.Versions = append(spec.Versions, kind.version(len(spec.Versions) == 0))
	}
	for _, definition := range missing {
		if err := c.store(definitions, definition, false); err != nil {
			return fmt.Errorf("serving %s: %w", definition.Name, err)
		}
	}
	return nil
}

func (k *goKind) definition() *apiextensionsv1.CustomResourceDefinition {
	definition := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta: metav1.TypeMeta{APIVersion: definitions.GroupVersion().String(), Kind: "CustomResourceDefinition"},
		ObjectMeta: metav1.ObjectMeta{
			Name:        k.resource.GroupResource().String(),
			Annotations: map[string]string{apiextensionsv1.KubeAPIApprovedAnnotation: "unapproved, made from a fake clientset"},
		},
		Spec: apiextensionsv1.CustomResourceDefinitionSpec{
			Group: k.resource.Group, Scope: apiextensionsv1.ClusterScoped,
			Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: k.kind.Kind, Plural: k.resource.Resource},
		},
	}
	if k.namespaced {
		definition.Spec.Scope = apiextensionsv1.NamespaceScoped
	}
	return definition
}

func (k *goKind) version(storage bool) apiextensionsv1.CustomResourceDefinitionVersion {
	version := apiextensionsv1.CustomResourceDefinitionVersion{
		Name: k.resource.Version, Served: true, Storage: storage, Subresources: &apiextensionsv1.CustomResourceSubresources{},
		Schema: &apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
		},
	}
	if k.hasStatus {
		version.Subresources.Status = &apiextensionsv1.CustomResourceSubresourceStatus{}
	}
	if k.hasScale {
		version.Subresources.Scale = &apiextensionsv1.CustomResourceSubresourceScale{SpecReplicasPath: ".spec.replicas", StatusReplicasPath: ".status.replicas"}
	}
	return version
}
