package cluster

import (
	"maps"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/kube"
)

// node is the last known state of one object.
type node struct {
	key     kube.Key
	uid     types.UID
	version uint64
	object  *kube.Object
	owners  []metav1.OwnerReference
	// labels are kept only for the kinds that are looked up by selector.
	labels map[string]string
	// selector is that of a Service or a PodDisruptionBudget, and required its fixed labels.
	selector labels.Selector
	required map[string]string
	// deleting says that the object has a deletion timestamp; finalizers are kept only then.
	deleting   bool
	finalizers []string

	// deleteSent says that the simulator has asked for the deletion, which it may not have seen yet.
	deleteSent bool
	// statusTaken says that someone else wrote the status under ManualWorkloads.
	statusTaken bool
	// goneOwner is an owner whose deletion was observed, which saves asking the server.
	goneOwner types.UID
	// filedUnder is the label by which the view finds the selector.
	filedUnder labelKey
	decoded    any
}

func newNode(key kube.Key, change kube.Change) *node {
	object := change.Object
	created := &node{
		key: key, uid: object.GetUID(), version: versionOf(object), object: object, owners: object.GetOwnerReferences(),
		decoded: change.Typed,
	}
	if metadataOf(object)["deletionTimestamp"] != nil {
		created.deleting, created.finalizers = true, object.GetFinalizers()
	}
	switch key.GroupKind() {
	case podKind, replicaSetKind:
		created.labels = object.GetLabels()
	case serviceKind:
		if created.required = typed[corev1.Service](created).Spec.Selector; len(created.required) > 0 {
			created.selector = labels.ValidatedSetSelector(created.required)
		}
	case budgetKind:
		given := typed[policyv1.PodDisruptionBudget](created).Spec.Selector
		if selector, err := metav1.LabelSelectorAsSelector(given); err == nil && given != nil {
			created.selector, created.required = selector, given.MatchLabels
		}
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

func (n *node) terminating() bool { return n.deleting || n.deleteSent }

func (n *node) awaitsDependents() bool {
	return slices.Contains(n.finalizers, metav1.FinalizerDeleteDependents)
}

func (n *node) orphansDependents() bool {
	return slices.Contains(n.finalizers, metav1.FinalizerOrphanDependents)
}

func isController(reference metav1.OwnerReference) bool {
	return reference.Controller != nil && *reference.Controller
}

// controller returns the controlling owner's reference, which is empty when there is none.
func (n *node) controller() metav1.OwnerReference {
	if i := slices.IndexFunc(n.owners, isController); i >= 0 {
		return n.owners[i]
	}
	return metav1.OwnerReference{}
}

// asController returns the reference that makes the object another's controlling owner.
func (n *node) asController() metav1.OwnerReference {
	return *metav1.NewControllerRef(n.object, n.object.GroupVersionKind())
}

// typed returns the object as the API type of its kind. The result is shared, so is never changed.
func typed[T any](n *node) *T {
	if cached, found := n.decoded.(*T); found {
		return cached
	}
	value, content, metadata := new(T), maps.Clone(n.object.Object), maps.Clone(metadataOf(n.object))
	delete(metadata, "managedFields") // They are costly to convert, and no worker reads them.
	content["metadata"] = metadata
	// The server has decoded the same content into the same type, so this cannot fail.
	_ = runtime.DefaultUnstructuredConverter.FromUnstructured(content, value)
	n.decoded = value
	return value
}

// claimNames returns the claims that a pod mounts.
func (n *node) claimNames() []string {
	if spec, _ := n.object.Object["spec"].(map[string]any); spec["volumes"] == nil {
		return nil
	}
	var names []string
	for _, volume := range typed[corev1.Pod](n).Spec.Volumes {
		if volume.PersistentVolumeClaim != nil {
			names = append(names, volume.PersistentVolumeClaim.ClaimName)
		}
	}
	return names
}
