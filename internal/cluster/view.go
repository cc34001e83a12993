package cluster

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/kube"
)

// view holds every known object, indexed so that no change needs a scan.
type view struct {
	objects     map[kube.Key]*node
	dependents  index[types.UID]
	inNamespace index[string]
	// ofKind holds only Nodes and DaemonSets.
	ofKind index[schema.GroupKind]
	// labelled holds Pods and ReplicaSets under each of their labels, and under the empty one.
	labelled index[labelKey]
	// selecting holds each Service and PodDisruptionBudget under one label that it requires.
	selecting index[labelKey]
	// mounting holds Pods under the keys of their claims.
	mounting index[kube.Key]
}

type labelKey struct{ kind, namespace, name, value string }

type nodeSet map[*node]struct{}

func (s nodeSet) sorted() []*node { return sortNodes(slices.Collect(maps.Keys(s))) }

func sortNodes(nodes []*node) []*node {
	slices.SortFunc(nodes, func(a, b *node) int { return a.key.Compare(b.key) })
	return nodes
}

type index[K comparable] map[K]nodeSet

func (i index[K]) set(key K, member *node, present bool) {
	switch {
	case !present:
		if delete(i[key], member); len(i[key]) == 0 {
			delete(i, key)
		}
	case i[key] == nil:
		i[key] = nodeSet{member: {}}
	default:
		i[key][member] = struct{}{}
	}
}

func newView() *view {
	return &view{
		objects: map[kube.Key]*node{}, dependents: index[types.UID]{}, inNamespace: index[string]{},
		ofKind: index[schema.GroupKind]{}, labelled: index[labelKey]{}, selecting: index[labelKey]{}, mounting: index[kube.Key]{},
	}
}

func (v *view) add(n *node) {
	v.objects[n.key] = n
	if n.selector != nil {
		n.filedUnder = rarest(v.selecting, podKind, n.key.Namespace, n.required)
	}
	v.file(n, true)
}

func (v *view) remove(n *node) {
	delete(v.objects, n.key)
	v.file(n, false)
}

func (v *view) file(n *node, present bool) {
	for _, reference := range n.owners {
		v.dependents.set(reference.UID, n, present)
	}
	if n.key.Namespace != "" {
		v.inNamespace.set(n.key.Namespace, n, present)
	}
	if n.selector != nil {
		v.selecting.set(n.filedUnder, n, present)
	}
	switch kind := n.key.GroupKind(); kind {
	case nodeKind, daemonSetKind:
		v.ofKind.set(kind, n, present)
	case podKind:
		for _, name := range n.claimNames() {
			v.mounting.set(keyOf(claimKind, n.key.Namespace, name), n, present)
		}
		fallthrough
	case replicaSetKind:
		v.labelled.set(labelKey{kind: kind.Kind, namespace: n.key.Namespace}, n, present)
		for name, value := range n.labels {
			v.labelled.set(labelKey{kind.Kind, n.key.Namespace, name, value}, n, present)
		}
	}
}

// rarest returns the one of some labels that has the fewest entries, or with none the empty label.
func rarest(entries index[labelKey], kind schema.GroupKind, namespace string, among map[string]string) labelKey {
	best := labelKey{kind: kind.Kind, namespace: namespace}
	for name, value := range among {
		if key := (labelKey{kind.Kind, namespace, name, value}); best.name == "" || len(entries[key]) < len(entries[best]) {
			best = key
		}
	}
	return best
}

// owner returns the known object that a reference resolves to, or nil.
func (v *view) owner(dependent *node, reference metav1.OwnerReference) *node {
	kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
	for _, namespace := range [...]string{dependent.key.Namespace, ""} {
		if found := v.objects[keyOf(kind, namespace, reference.Name)]; found != nil && found.uid == reference.UID {
			return found
		}
	}
	return nil
}

// controlled returns the objects of one kind whose controlling owner is owner.
func (v *view) controlled(owner *node, kind schema.GroupKind) []*node {
	var found []*node
	for dependent := range v.dependents[owner.uid] {
		if dependent.key.GroupKind() == kind && dependent.key.Namespace == owner.key.Namespace && dependent.controller().UID == owner.uid {
			found = append(found, dependent)
		}
	}
	return sortNodes(found)
}

// selected returns the Pods or ReplicaSets that match a selector, of which required is a part.
func (v *view) selected(kind schema.GroupKind, namespace string, required map[string]string, selector labels.Selector) []*node {
	if selector == nil {
		return nil
	}
	var found []*node
	for candidate := range v.labelled[rarest(v.labelled, kind, namespace, required)] {
		if selector.Matches(labels.Set(candidate.labels)) {
			found = append(found, candidate)
		}
	}
	return sortNodes(found)
}

// podsOf returns the pods that a Service or a PodDisruptionBudget selects.
func (v *view) podsOf(n *node) []*node {
	return v.selected(podKind, n.key.Namespace, n.required, n.selector)
}

// selectorsOf returns the Services and PodDisruptionBudgets that select a pod.
func (v *view) selectorsOf(pod *node) []*node {
	var found []*node
	look := func(name, value string) {
		for candidate := range v.selecting[labelKey{podKind.Kind, pod.key.Namespace, name, value}] {
			if candidate.selector.Matches(labels.Set(pod.labels)) {
				found = append(found, candidate)
			}
		}
	}
	look("", "")
	for name, value := range pod.labels {
		look(name, value)
	}
	return sortNodes(found)
}

func (v *view) namespaceTerminating(name string) bool {
	namespace := v.objects[keyOf(namespaceKind, "", name)]
	return namespace != nil && namespace.deleting
}
