package equiv

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// commonFields holds the fields of every kind that only identify an object or record its writes.
var commonFields = sets.New("apiVersion", "kind", "metadata.name", "metadata.namespace", "metadata.uid", "metadata.resourceVersion",
	"metadata.generation", "metadata.creationTimestamp", "metadata.managedFields", `metadata.annotations["kubectl.kubernetes.io/last-applied-configuration"]`)

// ownedFields holds, by kind, the fields whose values the cluster chooses. A * stands for any item of a list.
var ownedFields = map[string][]string{
	"Service": {"spec.clusterIP", "spec.clusterIPs.*", "spec.ports.*.nodePort", "spec.healthCheckNodePort",
		"status.loadBalancer.ingress.*.ip", "status.loadBalancer.ingress.*.hostname"},
	"Pod":                   {"spec.nodeName", "status.podIP", "status.podIPs.*.ip", "status.hostIP", "status.hostIPs.*.ip"},
	"PersistentVolumeClaim": {"spec.volumeName"},
	"PersistentVolume":      {"spec.claimRef"},
	"Deployment.apps":       {"metadata.annotations.deployment.kubernetes.io/revision"},
}

// ownedStatus holds the kinds whose status and dependents the cluster's own controllers write.
var ownedStatus = sets.New("Pod", "Service", "PersistentVolumeClaim", "PersistentVolume", "Namespace", "Node", "ReplicationController",
	"ResourceQuota", "Deployment.apps", "ReplicaSet.apps", "StatefulSet.apps", "DaemonSet.apps", "Job.batch", "CronJob.batch",
	"HorizontalPodAutoscaler.autoscaling", "PodDisruptionBudget.policy", "CustomResourceDefinition.apiextensions.k8s.io",
	"Certificate.cert-manager.io", "Issuer.cert-manager.io", "ClusterIssuer.cert-manager.io")

// ownedPaths returns the ownedFields of an object, less those that a controller or the scenario set.
// The API server fills in a Service's spec as it is created, so there nobody can tell who chose a value.
func ownedPaths(r *model.Record) []string {
	return slices.DeleteFunc(slices.Clone(ownedFields[r.Key.GroupKind().String()]), func(path string) bool {
		names := strings.Split(path, ".")
		return names[0] == "status" && slices.Contains(r.StatusWritten, names[1]) ||
			r.Key.Kind != "Service" && r.AsCreated != nil && len(valuesAt(r.AsCreated.Object, names)) > 0
	})
}

// isOwned reports whether a leaf is at one of the owned paths. A headless Service's address is its author's choice.
func isOwned(owned []string, path, value string) bool {
	return value != `"None"` && slices.ContainsFunc(owned, func(pattern string) bool { return diff.Covers(pattern, path) })
}

func valuesAt(value any, names []string) (all []string) {
	if value == nil {
		return nil
	}
	if len(names) == 0 {
		return []string{fmt.Sprint(value)}
	}
	if items, isList := value.([]any); isList {
		for _, item := range items {
			all = append(all, valuesAt(item, names[1:])...)
		}
		return all
	}
	fields, _ := value.(map[string]any)
	return valuesAt(fields[names[0]], names[1:])
}

// Derived reports whether the cluster made an object for a workload, as it makes ReplicaSets and Pods.
// Which of those exist depends on the order of past updates.
func Derived(r *model.Record) bool {
	if r.Creator != "" || r.Given {
		return false
	}
	owner := metav1.GetControllerOfNoCopy(r.Object)
	return owner != nil && ownedStatus.Has(model.KindOf(*owner).String()) || r.Key.Group == "apps" || r.Key.Group == "" && r.Key.Kind == "Pod"
}
