package remote

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// isRollingOut reports whether a workload's status has yet to catch up with its spec.
func isRollingOut(object *kube.Object) bool {
	number := func(path ...string) int64 {
		value, _, _ := unstructured.NestedInt64(object.Object, path...)
		return value
	}
	flag := func(field string) bool {
		value, _, _ := unstructured.NestedBool(object.Object, "spec", field)
		return value
	}
	lags := func(wanted int64, counts ...string) bool {
		return slices.ContainsFunc(counts, func(count string) bool { return number("status", count) != wanted })
	}
	unobserved := number("status", "observedGeneration") < object.GetGeneration()

	switch kube.KeyOf(object).GroupKind() {
	case deployment:
		return unobserved || !flag("paused") && lags(number("spec", "replicas"), "replicas", "updatedReplicas", "availableReplicas")
	case replicaSet, statefulSet:
		return unobserved || lags(number("spec", "replicas"), "replicas", "availableReplicas")
	case daemonSet:
		return unobserved || lags(number("status", "desiredNumberScheduled"), "numberAvailable")
	case job:
		finished := hasCondition(object, "Complete", "True") || hasCondition(object, "Failed", "True")
		active := number("status", "active")
		return !finished && !flag("suspend") && (active == 0 || lags(active, "ready"))
	case pod:
		phase, _, _ := unstructured.NestedString(object.Object, "status", "phase")
		return phase != "Succeeded" && phase != "Failed" && !hasCondition(object, "Ready", "True")
	}
	return false
}

// cannotStart reports whether an object's status gives a reason why its pods do not run.
func cannotStart(object *kube.Object) bool {
	if hasCondition(object, "ReplicaFailure", "True") {
		// A new namespace refuses pods for a moment, until it has its default ServiceAccount.
		return time.Since(object.GetCreationTimestamp().Time) > 5*time.Second
	}
	if hasCondition(object, "PodScheduled", "False") {
		return true
	}
	return slices.ContainsFunc(append(statusList(object, "initContainerStatuses"), statusList(object, "containerStatuses")...),
		func(container map[string]any) bool {
			reason, _, _ := unstructured.NestedString(container, "state", "waiting", "reason")
			return reason != "" && reason != "ContainerCreating" && reason != "PodInitializing"
		})
}

func hasCondition(object *kube.Object, name, status string) bool {
	return slices.ContainsFunc(statusList(object, "conditions"), func(condition map[string]any) bool {
		return condition["type"] == name && condition["status"] == status
	})
}

func statusList(object *kube.Object, field string) []map[string]any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, "status", field)
	items, _ := value.([]any)
	var list []map[string]any
	for _, item := range items {
		if fields, isMap := item.(map[string]any); isMap {
			list = append(list, fields)
		}
	}
	return list
}
