package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
)

// restore replaces the run's objects by copies, as a restore from backup into a new cluster does.
func (r *run) restore() error {
	running := slices.DeleteFunc(slices.Clone(r.members), func(m *member) bool { return m.life == nil })
	for _, m := range running {
		if err := r.stop(m, history.Stopped); err != nil {
			return err
		}
	}
	if err := r.settle(); err != nil {
		return err
	}
	all := r.recorder.Objects()
	generations := byDepth(r.backedUp(all), all)
	// Namespaces and CRDs stay in place, so they must not go with their owners.
	owned := slices.DeleteFunc(sortedObjects(all), func(object *kube.Object) bool {
		return !holdsOthers(kube.KeyOf(object)) || len(object.GetOwnerReferences()) == 0 || object.GetDeletionTimestamp() != nil
	})
	for _, object := range owned {
		if err := r.setOwners(object, nil); err != nil {
			return err
		}
	}
	if err := r.wipe(generations); err != nil {
		return err
	}
	copies := map[types.UID]types.UID{}
	for _, object := range slices.Concat(generations...) {
		if object.GetDeletionTimestamp() != nil {
			continue
		}
		restored, err := r.recreate(object, copies)
		if err != nil {
			return fmt.Errorf("restoring %v: %w", kube.KeyOf(object), err)
		}
		copies[object.GetUID()] = restored.GetUID()
	}
	for _, object := range owned {
		if err := r.setOwners(object, remappedOwners(object, copies)); err != nil {
			return err
		}
		copies[object.GetUID()] = object.GetUID()
	}
	r.recorder.Mark("", history.Mark{Kind: history.Restored, Copies: copies})
	for _, m := range running {
		if err := r.start(m); err != nil {
			return err
		}
	}
	return nil
}

// backedUp returns what the scenario and the controllers made. What the cluster derived from those
// objects, it derives again.
func (r *run) backedUp(all map[kube.Key]*kube.Object) []*kube.Object {
	made := ask(r, func(h *history.History) map[types.UID]bool {
		made := map[types.UID]bool{}
		for _, entry := range h.Entries {
			for _, request := range []*history.Request{entry.Request, entry.Input} {
				if request != nil && len(request.Writes) == 1 && request.Writes[0].Before == nil {
					made[request.Writes[0].After.GetUID()] = true
				}
			}
		}
		return made
	})
	kept := maps.Clone(all)
	maps.DeleteFunc(kept, func(key kube.Key, object *kube.Object) bool {
		return !made[object.GetUID()] || key.IsChatter() || r.authored.setup[key] || holdsOthers(key)
	})
	return sortedObjects(kept)
}

func holdsOthers(key kube.Key) bool {
	return key.Group == "" && key.Kind == "Namespace" || key.Kind == "CustomResourceDefinition"
}

func remappedOwners(object *kube.Object, copies map[types.UID]types.UID) []metav1.OwnerReference {
	owners := object.GetOwnerReferences()
	for i, owner := range owners {
		if uid, copied := copies[owner.UID]; copied {
			owners[i].UID = uid
		}
	}
	return owners
}

func (r *run) setOwners(object *kube.Object, owners []metav1.OwnerReference) error {
	resource, err := r.resourceOf(object)
	if err != nil {
		return err
	}
	body, err := json.Marshal(map[string]any{"metadata": map[string]any{"ownerReferences": owners}})
	if err != nil {
		return err
	}
	_, err = r.patch(resource, object, kube.Patch{Type: types.MergePatchType, Body: body})
	return err
}

// wipe removes objects, dependents first and with no finalizer run.
func (r *run) wipe(generations [][]*kube.Object) error {
	var wiped []*kube.Object
	for _, generation := range slices.Backward(generations) {
		for _, object := range generation {
			if err := r.discard(object); err != nil {
				return err
			}
			if err := r.dropFinalizers(object, func(string) bool { return true }); err != nil {
				return err
			}
			wiped = append(wiped, object)
		}
	}
	if err := r.settle(); err != nil {
		return err
	}
	gone, err := r.await(r.timing.within, func() (bool, error) {
		return !slices.ContainsFunc(wiped, func(object *kube.Object) bool { return r.recorder.Object(kube.KeyOf(object)) != nil }), nil
	})
	if err == nil && !gone {
		return fmt.Errorf("the objects to restore were not removed within %v", r.timing.within)
	}
	return err
}

func (r *run) recreate(original *kube.Object, copies map[types.UID]types.UID) (*kube.Object, error) {
	resource, err := r.resourceOf(original)
	if err != nil {
		return nil, err
	}
	object := original.DeepCopy()
	for _, field := range []string{"uid", "resourceVersion", "generation", "creationTimestamp"} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	delete(object.Object, "status")
	forgetAllocations(object)
	object.SetOwnerReferences(remappedOwners(object, copies))
	restored, err := r.create(resource, object)

	// A status that the scenario wrote stands for another controller's, which would write it again.
	key := kube.KeyOf(original)
	if err != nil || !r.authored.status[key] || r.reconciled(key) {
		return restored, err
	}
	status, err := json.Marshal(map[string]any{"status": original.Object["status"]})
	if err != nil {
		return nil, err
	}
	return r.patch(resource, restored, kube.Patch{Type: types.MergePatchType, Body: status, Subresource: "status"})
}

// forgetAllocations removes what the old cluster assigned and a new one would refuse.
func forgetAllocations(object *kube.Object) {
	switch fields := object.Object; kube.KeyOf(object).GroupKind().String() {
	case "Service":
		if address, _, _ := unstructured.NestedString(fields, "spec", "clusterIP"); address != "None" {
			unstructured.RemoveNestedField(fields, "spec", "clusterIP")
			unstructured.RemoveNestedField(fields, "spec", "clusterIPs")
		}
	case "Pod":
		unstructured.RemoveNestedField(fields, "spec", "nodeName")
	case "PersistentVolumeClaim":
		annotations := object.GetAnnotations()
		if annotations["pv.kubernetes.io/bound-by-controller"] != "" {
			unstructured.RemoveNestedField(fields, "spec", "volumeName")
		}
		maps.DeleteFunc(annotations, func(name, _ string) bool { return strings.HasPrefix(name, "pv.kubernetes.io/") })
		object.SetAnnotations(annotations)
	case "Job.batch":
		if manual, _, _ := unstructured.NestedBool(fields, "spec", "manualSelector"); manual {
			return
		}
		unstructured.RemoveNestedField(fields, "spec", "selector")
		for _, label := range []string{"controller-uid", "batch.kubernetes.io/controller-uid"} {
			unstructured.RemoveNestedField(fields, "metadata", "labels", label)
			unstructured.RemoveNestedField(fields, "spec", "template", "metadata", "labels", label)
		}
	}
}
