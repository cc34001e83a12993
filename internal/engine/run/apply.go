package run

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

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Apply creates or updates an object as kubectl apply does, and writes its status too.
func (o *Objects) Apply(manifest scenario.Manifest, defaultNamespace string) (*kube.Object, error) {
	resource, err := o.directory.ForVersion(o.run.Context, manifest.Object.GroupVersionKind())
	if err != nil {
		return nil, &BadInput{manifest.At, err}
	}
	wanted := manifest.Object.DeepCopy()
	wanted.SetNamespace(resource.Key(cmp.Or(wanted.GetNamespace(), defaultNamespace), "").Namespace)
	if manifest.OwnedBy != nil {
		if err := o.setOwner(wanted, *manifest.OwnedBy); err != nil {
			return nil, err
		}
	}
	var current *kube.Object
	if wanted.GetName() != "" {
		if current, err = o.Get(Target{resource, kube.KeyOf(wanted)}); err != nil {
			return nil, err
		}
	}
	before, last := current, o.applied[kube.KeyOf(wanted)]
	hasStatus := slices.Contains(resource.Subresources, "status")
	if current == nil {
		last = nil
		if current, err = o.Create(resource, wanted); err == nil {
			o.created = append(o.created, kube.KeyOf(current))
			err = o.awaitEstablished(resource, current)
		}
	} else {
		current, err = o.patchToward(resource, "", last, wanted, current, func(field string) bool { return field != "status" || !hasStatus })
	}
	if err != nil {
		return nil, err
	}
	key := kube.KeyOf(current)
	o.applied[key] = wanted
	o.NoteWritten(before, current, "", fmt.Append(nil, wanted.GetFinalizers()))
	if !hasStatus || (wanted.Object["status"] == nil && (last == nil || last.Object["status"] == nil)) {
		return current, nil
	}
	o.status[key] = true
	return o.patchToward(resource, "status", last, wanted, current, func(field string) bool { return field == "status" })
}

func (o *Objects) setOwner(object *kube.Object, ref scenario.Ref) error {
	ref.Namespace = cmp.Or(ref.Namespace, object.GetNamespace())
	_, owner, err := o.Need(ref)
	if err != nil {
		return err
	}
	object.SetOwnerReferences(append(object.GetOwnerReferences(), *metav1.NewControllerRef(owner, owner.GroupVersionKind())))
	return nil
}

// patchToward sends the three-way patch that sets what is wanted and removes what was left out
// since the last apply. It looks only at the top-level fields that include takes.
func (o *Objects) patchToward(resource kube.Resource, subresource string, last, wanted, current *kube.Object, include func(string) bool) (*kube.Object, error) {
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
		return nil, Mistake(fmt.Errorf("applying %v: %w", kube.KeyOf(wanted), err))
	}
	return o.Patch(resource, current, patch)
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
func (o *Objects) awaitEstablished(resource kube.Resource, crd *kube.Object) error {
	if resource.Kind != "CustomResourceDefinition" {
		return nil
	}
	group, _, _ := unstructured.NestedString(crd.Object, "spec", "group")
	plural, _, _ := unstructured.NestedString(crd.Object, "spec", "names", "plural")
	for began := time.Now(); time.Since(began) < o.run.Timing.Within; time.Sleep(clock.Tick) {
		if _, served := o.directory.ForPlural(o.run.Context, group, plural); served {
			return nil
		}
	}
	return fmt.Errorf("the server does not serve the CRD %s", crd.GetName())
}
