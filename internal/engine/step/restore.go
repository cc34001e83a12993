package step

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/engine/supervisor"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// Restore replaces the run's objects by copies, as a restore from backup into a new cluster does.
type Restore struct{}

type restoreFile struct{ acting }

func (f restoreFile) read(step *scenario.Step, _ *scenario.Reader) Restore {
	f.fill(step)
	return Restore{}
}

func (Restore) Traits() scenario.Traits                      { return scenario.Traits{Acts: true, Restores: true} }
func (Restore) Subject() string                              { return "" }
func (Restore) Expand(*scenario.Expander) scenario.Verb      { return Restore{} }
func (Restore) Marshal(scenario.Step) (any, scenario.Fields) { return scenario.Fields{}, nil }
func (Restore) Lint(*lint.Linter, scenario.Step)             {}

func (Restore) Play(r *run.Run, _ scenario.Step) error {
	running := supervisor.Running(r.Supervisor.Controllers)
	if err := r.Supervisor.Stop(history.Stopped, running...); err != nil {
		return err
	}
	if err := r.Scheduler.Settle(); err != nil {
		return err
	}
	all := r.Recorder.Objects()
	levels := run.ByDepth(backedUp(r, all), all)
	// Namespaces and CRDs stay in place, so they must not go with their owners.
	owned := slices.DeleteFunc(run.SortedObjects(all), func(object *kube.Object) bool {
		return !holdsOthers(kube.KeyOf(object)) || len(object.GetOwnerReferences()) == 0 || object.GetDeletionTimestamp() != nil
	})
	for _, object := range owned {
		if err := setOwners(r, object, nil); err != nil {
			return err
		}
	}
	if err := wipe(r, levels); err != nil {
		return err
	}
	copies := map[types.UID]types.UID{}
	for _, object := range slices.Concat(levels...) {
		if object.GetDeletionTimestamp() != nil {
			continue
		}
		restored, err := recreate(r, object, copies)
		if err != nil {
			return fmt.Errorf("restoring %v: %w", kube.KeyOf(object), err)
		}
		copies[object.GetUID()] = restored.GetUID()
	}
	for _, object := range owned {
		if err := setOwners(r, object, remappedOwners(object, copies)); err != nil {
			return err
		}
		copies[object.GetUID()] = object.GetUID()
	}
	r.Recorder.Mark("", history.Mark{Kind: history.Restored, Copies: copies})
	return r.Supervisor.Start(running...)
}

// backedUp returns what the scenario and the controllers made. What the cluster derived from those
// objects, it derives again.
func backedUp(r *run.Run, all map[kube.Key]*kube.Object) []*kube.Object {
	made := record.Query(r.Recorder, func(h *history.History) map[types.UID]bool {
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
		return !made[object.GetUID()] || kube.IsEventOrLock(object) || r.Objects.IsSetup(key) || holdsOthers(key)
	})
	return run.SortedObjects(kept)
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

func setOwners(r *run.Run, object *kube.Object, owners []metav1.OwnerReference) error {
	_, err := r.Objects.Merge(object, "", "metadata", map[string]any{"ownerReferences": owners})
	return err
}

// wipe removes objects, dependents first and with no finalizer run.
func wipe(r *run.Run, levels [][]*kube.Object) error {
	var wiped []*kube.Object
	for _, level := range slices.Backward(levels) {
		for _, object := range level {
			if err := r.Objects.Discard(object); err != nil {
				return err
			}
			if err := r.Objects.DropFinalizers(object, func(string) bool { return true }); err != nil {
				return err
			}
			wiped = append(wiped, object)
		}
	}
	if err := r.Scheduler.Settle(); err != nil {
		return err
	}
	gone, err := r.Scheduler.Await(r.Timing.Within, func() (bool, error) {
		return !slices.ContainsFunc(wiped, func(object *kube.Object) bool { return r.Recorder.Object(kube.KeyOf(object)) != nil }), nil
	})
	if err == nil && !gone {
		return fmt.Errorf("the objects to restore were not removed within %v", r.Timing.Within)
	}
	return err
}

func recreate(r *run.Run, original *kube.Object, copies map[types.UID]types.UID) (*kube.Object, error) {
	t, err := r.Objects.TargetOf(original)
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
	restored, err := r.Objects.Create(t.Resource, object)

	// A status that the scenario wrote stands for another controller's, which would write it again.
	key := kube.KeyOf(original)
	if err != nil || !r.Objects.HasGivenStatus(key) || r.Supervisor.Reconciles(key) {
		return restored, err
	}
	return r.Objects.Merge(restored, "status", "status", original.Object["status"])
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
