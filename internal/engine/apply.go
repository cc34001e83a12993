package engine

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/strategicpatch"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

func (r *run) applyStep(step scenario.Step) error {
	for _, manifest := range step.Apply {
		_, err := r.apply(manifest, r.world.Namespace())
		if err := r.judgeWrite(step, kube.KeyOf(manifest.Object), err); err != nil {
			return err
		}
	}
	return nil
}

// apply creates or updates an object as kubectl apply does, and writes its status too.
func (r *run) apply(manifest scenario.Manifest, defaultNamespace string) (*kube.Object, error) {
	resource, err := r.directory.ForVersion(r.ctx, manifest.Object.GroupVersionKind())
	if err != nil {
		return nil, &badInput{manifest.At, err}
	}
	wanted := manifest.Object.DeepCopy()
	wanted.SetNamespace(resource.Key(cmp.Or(wanted.GetNamespace(), defaultNamespace), "").Namespace)
	if manifest.OwnedBy != nil {
		if err := r.setOwner(wanted, *manifest.OwnedBy); err != nil {
			return nil, err
		}
	}
	var current *kube.Object
	if wanted.GetName() != "" {
		if current, err = r.get(target{resource, kube.KeyOf(wanted)}); err != nil {
			return nil, err
		}
	}
	before, last := current, r.authored.applied[kube.KeyOf(wanted)]
	hasStatus := slices.Contains(resource.Subresources, "status")
	if current == nil {
		last = nil
		if current, err = r.create(resource, wanted); err == nil {
			r.authored.created = append(r.authored.created, kube.KeyOf(current))
			err = r.awaitEstablished(resource, current)
		}
	} else {
		current, err = r.patchToward(resource, "", last, wanted, current, func(field string) bool { return field != "status" || !hasStatus })
	}
	if err != nil {
		return nil, err
	}
	key := kube.KeyOf(current)
	r.authored.applied[key] = wanted
	r.noteFinalizers(before, current, fmt.Append(nil, wanted.GetFinalizers()))
	if !hasStatus || (wanted.Object["status"] == nil && (last == nil || last.Object["status"] == nil)) {
		return current, nil
	}
	r.authored.status[key] = true
	return r.patchToward(resource, "status", last, wanted, current, func(field string) bool { return field == "status" })
}

func (r *run) setOwner(object *kube.Object, ref scenario.Ref) error {
	ref.Namespace = cmp.Or(ref.Namespace, object.GetNamespace())
	_, owner, err := r.need(ref)
	if err != nil {
		return err
	}
	object.SetOwnerReferences(append(object.GetOwnerReferences(), *metav1.NewControllerRef(owner, owner.GroupVersionKind())))
	return nil
}

// patchToward sends the three-way patch that sets what is wanted and removes what was left out
// since the last apply. It looks only at the top-level fields that include takes.
func (r *run) patchToward(resource kube.Resource, subresource string, last, wanted, current *kube.Object, include func(string) bool) (*kube.Object, error) {
	var documents [3][]byte
	for i, object := range []*kube.Object{last, wanted, current} {
		fields := map[string]any{}
		if object != nil {
			for field, value := range object.Object {
				if include(field) && field != "apiVersion" {
					fields[field] = value
				}
			}
		}
		var err error
		if documents[i], err = json.Marshal(fields); err != nil {
			return nil, err
		}
	}
	patch := kube.Patch{Type: types.MergePatchType, Subresource: subresource}
	typed, err := scheme.Scheme.New(wanted.GroupVersionKind())
	if err != nil || !builtIn(resource) {
		patch.Body, err = jsonmergepatch.CreateThreeWayJSONMergePatch(documents[0], documents[1], documents[2])
	} else {
		var strategy strategicpatch.PatchMetaFromStruct
		if strategy, err = strategicpatch.NewPatchMetaFromStruct(typed); err == nil {
			patch.Type = types.StrategicMergePatchType
			patch.Body, err = strategicpatch.CreateThreeWayMergePatch(documents[0], documents[1], documents[2], strategy, true)
		}
	}
	if err != nil {
		return nil, r.mistake(fmt.Errorf("applying %v: %w", kube.KeyOf(wanted), err))
	}
	return r.patch(resource, current, patch)
}

// builtInGroups is taken before controllers can add their own kinds to client-go's scheme.
var builtInGroups = func() map[string]bool {
	groups := map[string]bool{}
	for _, version := range scheme.Scheme.PrioritizedVersionsAllGroups() {
		if group := version.Group; !strings.Contains(group, ".") || strings.HasSuffix(group, ".k8s.io") {
			groups[group] = true
		}
	}
	return groups
}()

func builtIn(resource kube.Resource) bool { return builtInGroups[resource.Group] }

// awaitEstablished waits until a CRD that the scenario applied is in discovery.
func (r *run) awaitEstablished(resource kube.Resource, crd *kube.Object) error {
	if resource.Kind != "CustomResourceDefinition" {
		return nil
	}
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	plural, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "plural")
	for began := time.Now(); time.Since(began) < r.timing.within; time.Sleep(tick) {
		if _, served := r.directory.ForPlural(r.ctx, group, plural); served {
			return nil
		}
	}
	return fmt.Errorf("the server does not serve the CRD %s", crd.GetName())
}
