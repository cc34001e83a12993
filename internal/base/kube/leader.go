package kube

import "k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

// LeaderAnnotation is where client-go's older leader election keeps its record, in a ConfigMap or an Endpoints.
const LeaderAnnotation = "control-plane.alpha.kubernetes.io/leader"

// MayBeLock reports whether objects of the key's kind can carry LeaderAnnotation in place of a Lease.
func (k Key) MayBeLock() bool {
	return k.Group == "" && (k.Kind == "ConfigMap" || k.Kind == "Endpoints")
}

// IsLock reports whether an object, which may be nil, is a Lease or does the job of one. One that also holds
// data or addresses is somebody's work, which must be neither ignored nor deleted.
func IsLock(object *Object) bool {
	if object == nil {
		return false
	}
	_, annotated, _ := unstructured.NestedFieldNoCopy(object.Object, "metadata", "annotations", LeaderAnnotation)
	if !annotated || !KeyOf(object).MayBeLock() {
		// Checks ask this of every write, and the kind is cheaper than the key.
		return object.GetKind() == "Lease" && KeyOf(object).IsLease()
	}
	data, _ := object.Object["data"].(map[string]any)
	binary, _ := object.Object["binaryData"].(map[string]any)
	subsets, _ := object.Object["subsets"].([]any)
	return len(data)+len(binary)+len(subsets) == 0
}

// IsEventOrLock reports whether writes to an object are no changes.
func IsEventOrLock(object *Object) bool {
	return IsLock(object) || object != nil && IsEvent(object)
}

// IsEvent reports whether an object is an Event of either API group.
func IsEvent(object *Object) bool { return object.GetKind() == "Event" && KeyOf(object).IsEvent() }
