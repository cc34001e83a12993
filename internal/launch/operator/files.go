package operator

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Files names what a controller ships. Each path is a manifest file or a folder of them.
type Files struct {
	// FS holds the files. Nil means the operating system's.
	FS fs.FS
	// Dir is what relative paths start from.
	Dir string

	CRDs, ExternalCRDs, RBAC, Webhooks, Manifests, Setup []string
	// Rendered objects, such as a command's output, count as more Manifests.
	Rendered []yamlfile.Object
	// Workload names its Deployment, when the manifests have others too.
	Workload string
	// Reconciles names kinds as kubectl does. With none, they are those of its own CRDs.
	Reconciles []string
}

// part is a sort of object that an operator is made of.
type part struct {
	what string
	// kinds gives an empty typed value for each kind that belongs to the part.
	kinds map[schema.GroupKind]func() any
}

func empty[T any]() any { return new(T) }

var (
	crdPart = part{"CustomResourceDefinition", map[schema.GroupKind]func() any{
		{Group: apiextensionsv1.GroupName, Kind: "CustomResourceDefinition"}: empty[apiextensionsv1.CustomResourceDefinition],
	}}
	rbacPart = part{"role or binding", map[schema.GroupKind]func() any{
		{Group: rbacv1.GroupName, Kind: "Role"}:               empty[rbacv1.Role],
		{Group: rbacv1.GroupName, Kind: "ClusterRole"}:        empty[rbacv1.ClusterRole],
		{Group: rbacv1.GroupName, Kind: "RoleBinding"}:        empty[rbacv1.RoleBinding],
		{Group: rbacv1.GroupName, Kind: "ClusterRoleBinding"}: empty[rbacv1.ClusterRoleBinding],
	}}
	webhookPart = part{"webhook configuration", map[schema.GroupKind]func() any{
		{Group: admissionv1.GroupName, Kind: "MutatingWebhookConfiguration"}:   empty[admissionv1.MutatingWebhookConfiguration],
		{Group: admissionv1.GroupName, Kind: "ValidatingWebhookConfiguration"}: empty[admissionv1.ValidatingWebhookConfiguration],
	}}
)

// CatalogFunc returns the kinds that an API server with these CRDs serves.
type CatalogFunc func([]*apiextensionsv1.CustomResourceDefinition) *kube.Catalog

// ReadInto fills in the operator's CRDs, roles, webhooks, setup objects and reconciled kinds. The
// error lists every mistake.
func (f Files) ReadInto(op *Operator, catalogOf CatalogFunc) error {
	r := &reader{Files: f}
	manifests := r.ofWorkload(slices.Concat(r.all("manifests", f.Manifests), f.Rendered))

	own := r.definitions(r.withPatches(r.only("crds", f.CRDs, crdPart)), r.pick(manifests, crdPart))
	op.CRDs = mergeCRDs(r.definitions(withoutConversion(r.only("externalCRDs", f.ExternalCRDs, crdPart))), own)
	op.Webhooks = lastOfEach(slices.Concat(r.only("webhooks", f.Webhooks, webhookPart), r.pick(manifests, webhookPart)))
	op.RBAC = joinRBAC(lastOfEach(r.only("rbac", f.RBAC, rbacPart)), lastOfEach(r.pick(manifests, rbacPart)))
	op.ServiceAccounts = serviceAccounts(manifests)
	op.Manifests = objectsOf(manifests)
	op.Setup = objectsOf(r.all("setup", f.Setup))
	if len(r.mistakes) == 0 {
		op.Reconciles = r.reconciled(own, op.CRDs, catalogOf)
	}
	return errors.Join(r.mistakes...)
}

type reader struct {
	Files
	mistakes []error
}

func (r *reader) failf(format string, args ...any) {
	r.mistakes = append(r.mistakes, fmt.Errorf(format, args...))
}

func (r *reader) locate(name string) string {
	switch {
	case r.FS != nil:
		return path.Join(r.Dir, name)
	case filepath.IsAbs(name):
		return name
	}
	return filepath.Join(r.Dir, name)
}

// all reads every object under the paths of one setting.
func (r *reader) all(setting string, paths []string) []yamlfile.Object {
	var all []yamlfile.Object
	for _, name := range paths {
		if name == "" {
			r.failf("%s: a path is empty", setting)
			continue
		}
		found, err := yamlfile.Objects(r.FS, r.locate(name))
		if err != nil {
			for _, mistake := range yamlfile.Split(err) {
				r.failf("%s: %w", setting, mistake)
			}
		} else if len(found) == 0 {
			r.failf("%s: %s holds no object", setting, r.locate(name))
		}
		all = append(all, found...)
	}
	return all
}

// only reads the objects of one part, of which each path must hold at least one.
func (r *reader) only(setting string, paths []string, wanted part) []yamlfile.Object {
	var all []yamlfile.Object
	for _, name := range paths {
		mistakes := len(r.mistakes)
		found := r.pick(r.all(setting, []string{name}), wanted)
		if len(found) == 0 && len(r.mistakes) == mistakes {
			r.failf("%s: %s holds no %s", setting, r.locate(name), wanted.what)
		}
		all = append(all, found...)
	}
	return all
}

// pick returns the objects of one part, having checked that they decode.
func (r *reader) pick(manifests []yamlfile.Object, wanted part) []yamlfile.Object {
	var picked []yamlfile.Object
	for _, manifest := range manifests {
		kind := manifest.Object.GroupVersionKind()
		typed, belongs := wanted.kinds[kind.GroupKind()]
		if !belongs {
			continue
		}
		if kind.Version != "v1" {
			r.failf("%s: Kubernetes no longer serves %s in %s; use %s/v1", manifest.At, kind.Kind, kind.GroupVersion(), kind.Group)
		} else if err := runtime.DefaultUnstructuredConverter.FromUnstructured(manifest.Object.Object, typed()); err != nil {
			r.failf("%s: %s: %w", manifest.At, kube.KeyOf(manifest.Object), err)
		} else {
			picked = append(picked, manifest)
		}
	}
	return picked
}

func objectsOf(manifests []yamlfile.Object) []*kube.Object {
	var objects []*kube.Object
	for _, manifest := range manifests {
		objects = append(objects, manifest.Object)
	}
	return objects
}

// lastOfEach keeps the last object of each name, as applying them in turn would.
func lastOfEach(manifests []yamlfile.Object) []*kube.Object {
	var objects []*kube.Object
	for _, manifest := range manifests {
		key := kube.KeyOf(manifest.Object)
		objects = slices.DeleteFunc(objects, func(earlier *kube.Object) bool { return kube.KeyOf(earlier) == key })
		objects = append(objects, manifest.Object)
	}
	return objects
}

// joinRBAC puts two sets of roles together. A set with no binding grants all of its roles, which
// must stay so when the other set has bindings.
func joinRBAC(first, second []*kube.Object) []*kube.Object {
	joined := slices.Concat(first, second)
	if slices.ContainsFunc(joined, IsBinding) {
		joined = slices.Concat(joined, ImpliedBindings(first), ImpliedBindings(second))
	}
	return joined
}

// IsBinding reports whether an object of Operator.RBAC is a binding, and not a role.
func IsBinding(object *kube.Object) bool {
	return object.GetKind() == "RoleBinding" || object.GetKind() == "ClusterRoleBinding"
}

// ImpliedBindings grants each of the roles to every service account, unless a binding is among them.
func ImpliedBindings(roles []*kube.Object) []*kube.Object {
	if slices.ContainsFunc(roles, IsBinding) {
		return nil
	}
	var bindings []*kube.Object
	for _, role := range roles {
		bindings = append(bindings, &kube.Object{Object: map[string]any{
			"apiVersion": role.GetAPIVersion(),
			"kind":       role.GetKind() + "Binding",
			"metadata":   map[string]any{"name": role.GetName(), "namespace": role.GetNamespace()},
			"roleRef":    map[string]any{"apiGroup": rbacv1.GroupName, "kind": role.GetKind(), "name": role.GetName()},
			"subjects":   []any{map[string]any{"kind": rbacv1.GroupKind, "name": "system:serviceaccounts"}},
		}})
	}
	return bindings
}

// serviceAccounts names the accounts that the controller may run as: those of the workloads with a
// container called manager, or else of all workloads.
func serviceAccounts(manifests []yamlfile.Object) []string {
	var all, managers []string
	for _, manifest := range manifests {
		if manifest.Object.GroupVersionKind().Group != "apps" {
			continue
		}
		pod, found, _ := unstructured.NestedMap(manifest.Object.Object, "spec", "template", "spec")
		if !found {
			continue
		}
		account := "default"
		for _, field := range []string{"serviceAccount", "serviceAccountName"} {
			if name, _ := pod[field].(string); name != "" {
				account = name
			}
		}
		all = append(all, account)
		containers, _ := pod["containers"].([]any)
		for _, container := range containers {
			if fields, _ := container.(map[string]any); fields["name"] == "manager" {
				managers = append(managers, account)
			}
		}
	}
	if managers != nil {
		return managers
	}
	return all
}
