package simulator

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// entry is the last known state of one object.
type entry struct {
	key     kube.Key
	uid     types.UID
	version uint64
	object  *kube.Object
	owners  []metav1.OwnerReference
	// worker simulates the kind. It is the collector if none does.
	worker worker
	// labels are kept only for the kinds that are looked up by selector.
	labels map[string]string
	// selector and required come from the controller's podSelector.
	selector labels.Selector
	required map[string]string
	// deleting says that the object has a deletion timestamp; finalizers are kept only then.
	deleting   bool
	finalizers []string

	// deleteSent says that the simulator has asked for the deletion, which it may not have seen yet.
	deleteSent bool
	// statusOverridden says that someone else wrote the status under ManualWorkloads.
	statusOverridden bool
	// course is what lies ahead of a pod that the simulator started.
	course podCourse
	// goneOwner is an owner whose deletion was observed, which saves asking the server.
	goneOwner types.UID
	// indexedUnder is the label by which the cache finds the selector.
	indexedUnder labelKey
	decoded      any
}

func (s *Simulator) newEntry(key kube.Key, change kube.Change) *entry {
	object := change.Object
	created := &entry{
		key: key, uid: object.GetUID(), version: versionOf(object), object: object, owners: object.GetOwnerReferences(),
		decoded: change.Typed,
	}
	if metadataOf(object)["deletionTimestamp"] != nil {
		created.deleting, created.finalizers = true, object.GetFinalizers()
	}
	kind := key.GroupKind()
	if kind == podKind || kind == replicaSetKind {
		created.labels = object.GetLabels()
	}
	created.worker = s.controllers.workerOf[kind]
	if podSelector := s.controllers.byWorker[created.worker].podSelector; podSelector != nil {
		created.selector, created.required = podSelector(created)
	}
	return created
}

// versionOf returns the resourceVersion, which grows with each write to one kind.
func versionOf(object *kube.Object) uint64 {
	version, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64)
	return version
}

func metadataOf(object *kube.Object) map[string]any {
	metadata, _ := object.Object["metadata"].(map[string]any)
	return metadata
}

func (e *entry) terminating() bool { return e.deleting || e.deleteSent }

func (e *entry) awaitsDependents() bool {
	return slices.Contains(e.finalizers, metav1.FinalizerDeleteDependents)
}

func (e *entry) orphansDependents() bool {
	return slices.Contains(e.finalizers, metav1.FinalizerOrphanDependents)
}

func isController(reference metav1.OwnerReference) bool {
	return reference.Controller != nil && *reference.Controller
}

// controller returns the controlling owner's reference, which is empty when there is none.
func (e *entry) controller() metav1.OwnerReference {
	if i := slices.IndexFunc(e.owners, isController); i >= 0 {
		return e.owners[i]
	}
	return metav1.OwnerReference{}
}

// asController returns the reference that makes the object another's controlling owner.
func (e *entry) asController() metav1.OwnerReference {
	return *metav1.NewControllerRef(e.object, e.object.GroupVersionKind())
}

// typed returns the object as the API type of its kind. The result is shared, so is never changed.
func typed[T any](e *entry) *T {
	if cached, found := e.decoded.(*T); found {
		return cached
	}
	value, content, metadata := new(T), maps.Clone(e.object.Object), maps.Clone(metadataOf(e.object))
	delete(metadata, "managedFields") // They are costly to convert, and no worker reads them.
	content["metadata"] = metadata
	// The server has checked the same content against the same type or its CRD, so this cannot fail.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, value)
	e.decoded = value
	return value
}

// claimNames returns the claims that a pod mounts.
func (e *entry) claimNames() []string {
	if spec, _ := e.object.Object["spec"].(map[string]any); spec["volumes"] == nil {
		return nil
	}
	var names []string
	for _, volume := range typed[corev1.Pod](e).Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}
