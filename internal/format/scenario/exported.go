package scenario

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// serverFields are in the metadata that kubectl get prints, and are not a user's to set.
var serverFields = []string{"uid", "creationTimestamp", "managedFields", "selfLink", "resourceVersion", "generation"}

// asWritten makes objects that were exported from a cluster fit to be created in another, with
// owners before what they own. It leaves other objects as they are.
func asWritten(manifests []Manifest) []Manifest {
	byUID := map[types.UID]*kube.Object{}
	for _, manifest := range manifests {
		if uid := manifest.Object.GetUID(); uid != "" {
			byUID[uid] = manifest.Object
		}
	}
	const deepest = 8 // which also ends a cycle
	depths := map[*kube.Object]int{}
	for _, manifest := range manifests {
		for object := manifest.Object; depths[manifest.Object] < deepest; depths[manifest.Object]++ {
			owners := object.GetOwnerReferences()
			if len(owners) == 0 || byUID[owners[0].UID] == nil {
				break
			}
			object = byUID[owners[0].UID]
		}
	}
	slices.SortStableFunc(manifests, func(a, b Manifest) int { return cmp.Compare(depths[a.Object], depths[b.Object]) })
	for _, manifest := range manifests {
		metadata, _ := manifest.Object.Object["metadata"].(map[string]any)
		// A resourceVersion alone was put there on purpose, to provoke a conflict.
		if slices.ContainsFunc(serverFields[:4], func(field string) bool { return metadata[field] != nil }) {
			forgetServer(metadata)
		}
	}
	return manifests
}

// forgetServer takes the namespace "default" for kubectl's choice, and so for the scenario's own.
func forgetServer(metadata map[string]any) {
	for _, field := range serverFields {
		delete(metadata, field)
	}
	if metadata["namespace"] == "default" {
		delete(metadata, "namespace")
	}
	if annotations, found := metadata["annotations"].(map[string]any); found {
		if delete(annotations, "kubectl.kubernetes.io/last-applied-configuration"); len(annotations) == 0 {
			delete(metadata, "annotations")
		}
	}
	// With its owner's old UID, an object would be collected at once.
	owners, _ := metadata["ownerReferences"].([]any)
	for _, each := range owners {
		owner, _ := each.(map[string]any)
		apiVersion, _ := owner["apiVersion"].(string)
		kind, _ := owner["kind"].(string)
		if name, _ := owner["name"].(string); name != "" && kind != "" && metadata["namespace"] == nil {
			owner["uid"] = "${uid:" + schema.FromAPIVersionAndKind(apiVersion, kind).GroupKind().String() + "/" + name + "}"
		}
	}
}
