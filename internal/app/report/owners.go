package report

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

const maxNodes = 200

// Node is an object in an ownership tree. A tree is a list, each owner before what it owns.
type Node struct {
	Depth  int    `json:"depth"`
	Object string `json:"object"`
	// State is "terminating", "owner missing" or empty.
	State string `json:"state,omitempty"`
}

// ownershipTree puts each object under its controlling owner, or else its first.
func ownershipTree(objects map[types.UID]*kube.Object) []Node {
	keys := map[types.UID]kube.Key{}
	for uid, object := range objects {
		if key := kube.KeyOf(object); !kube.IsEventOrLock(object) && !isFurniture(key) {
			keys[uid] = key
		}
	}
	uids := slices.SortedFunc(maps.Keys(keys), func(a, b types.UID) int { return keys[a].Compare(keys[b]) })
	children := map[types.UID][]types.UID{}
	for _, uid := range uids {
		owner := ownerOf(objects[uid])
		if _, shown := keys[owner]; !shown {
			owner = ""
		}
		children[owner] = append(children[owner], uid)
	}

	var nodes []Node
	placed := map[types.UID]bool{}
	var place func(uid types.UID, depth int)
	place = func(uid types.UID, depth int) {
		if placed[uid] || len(nodes) == maxNodes {
			return
		}
		placed[uid] = true
		node := Node{Depth: depth, Object: keys[uid].String()}
		if objects[uid].GetDeletionTimestamp() != nil {
			node.State = "terminating"
		} else if owner := ownerOf(objects[uid]); owner != "" && objects[owner] == nil {
			node.State = "owner missing"
		}
		nodes = append(nodes, node)
		for _, child := range children[uid] {
			place(child, depth+1)
		}
	}
	// After the roots, only objects that own each other in a ring are left.
	for _, uid := range slices.Concat(children[""], uids) {
		place(uid, 0)
	}
	if rest := len(uids) - len(nodes); rest > 0 {
		nodes = append(nodes, Node{Object: "… and " + count(rest, "more object")})
	}
	return nodes
}

func ownerOf(object *kube.Object) types.UID {
	var owner types.UID
	for _, reference := range object.GetOwnerReferences() {
		if owner == "" || reference.Controller != nil && *reference.Controller {
			owner = reference.UID
		}
	}
	return owner
}

// isFurniture reports whether every run has the object, whatever its scenario.
func isFurniture(key kube.Key) bool {
	return key.Group == "" && (key.Kind == "Namespace" ||
		key.Kind == "ServiceAccount" && key.Name == "default" ||
		key.Kind == "ConfigMap" && key.Name == "kube-root-ca.crt")
}
