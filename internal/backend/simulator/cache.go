package simulator

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// cache holds every known object, indexed so that no change needs a scan.
type cache struct {
	objects     map[kube.Key]*entry
	dependents  index[types.UID]
	inNamespace index[string]
	// ofKind holds only the kinds of which a controller needs every object.
	ofKind index[schema.GroupKind]
	// labelled holds Pods and ReplicaSets under each of their labels, and under the empty one.
	labelled index[labelKey]
	// selecting holds each Service and PodDisruptionBudget under one label that it requires.
	selecting index[labelKey]
	// mounting holds Pods under the keys of their claims.
	mounting index[kube.Key]
}

type labelKey struct{ kind, namespace, name, value string }

type entrySet map[*entry]struct{}

func (s entrySet) sorted() []*entry { return sortEntries(slices.Collect(maps.Keys(s))) }

func sortEntries(entries []*entry) []*entry {
	slices.SortFunc(entries, func(a, b *entry) int { return a.key.Compare(b.key) })
	return entries
}

type index[K comparable] map[K]entrySet

func (i index[K]) set(key K, member *entry, present bool) {
	switch {
	case !present:
		if delete(i[key], member); len(i[key]) == 0 {
			delete(i, key)
		}
	case i[key] == nil:
		i[key] = entrySet{member: {}}
	default:
		i[key][member] = struct{}{}
	}
}

func newCache() *cache {
	return &cache{
		objects: map[kube.Key]*entry{}, dependents: index[types.UID]{}, inNamespace: index[string]{},
		ofKind: index[schema.GroupKind]{}, labelled: index[labelKey]{}, selecting: index[labelKey]{}, mounting: index[kube.Key]{},
	}
}

func (c *cache) add(e *entry) {
	c.objects[e.key] = e
	if e.selector != nil {
		e.indexedUnder = rarestLabel(c.selecting, podKind, e.key.Namespace, e.required)
	}
	c.reindex(e, true)
}

func (c *cache) remove(e *entry) {
	delete(c.objects, e.key)
	c.reindex(e, false)
}

func (c *cache) reindex(e *entry, present bool) {
	for _, reference := range e.owners {
		c.dependents.set(reference.UID, e, present)
	}
	if e.key.Namespace != "" {
		c.inNamespace.set(e.key.Namespace, e, present)
	}
	if e.selector != nil {
		c.selecting.set(e.indexedUnder, e, present)
	}
	switch kind := e.key.GroupKind(); kind {
	case nodeKind, daemonSetKind, volumeKind, certificateKind, issuerKind, clusterIssuerKind:
		c.ofKind.set(kind, e, present)
	case podKind:
		for _, name := range e.claimNames() {
			c.mounting.set(keyOf(claimKind, e.key.Namespace, name), e, present)
		}
		fallthrough
	case replicaSetKind:
		c.labelled.set(labelKey{kind: kind.Kind, namespace: e.key.Namespace}, e, present)
		for name, value := range e.labels {
			c.labelled.set(labelKey{kind.Kind, e.key.Namespace, name, value}, e, present)
		}
	}
}

// rarestLabel returns the label that has the fewest entries. Given no labels, it returns the empty one.
func rarestLabel(entries index[labelKey], kind schema.GroupKind, namespace string, among map[string]string) labelKey {
	best := labelKey{kind: kind.Kind, namespace: namespace}
	for name, value := range among {
		if key := (labelKey{kind.Kind, namespace, name, value}); best.name == "" || len(entries[key]) < len(entries[best]) {
			best = key
		}
	}
	return best
}

// owner returns the known object that a reference resolves to, or nil.
func (c *cache) owner(dependent *entry, reference metav1.OwnerReference) *entry {
	kind := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).GroupKind()
	for _, namespace := range [...]string{dependent.key.Namespace, ""} {
		if found := c.objects[keyOf(kind, namespace, reference.Name)]; found != nil && found.uid == reference.UID {
			return found
		}
	}
	return nil
}

// controlled returns the objects of one kind whose controlling owner is owner.
func (c *cache) controlled(owner *entry, kind schema.GroupKind) []*entry {
	var found []*entry
	for dependent := range c.dependents[owner.uid] {
		if dependent.key.GroupKind() == kind && dependent.key.Namespace == owner.key.Namespace && dependent.controller().UID == owner.uid {
			found = append(found, dependent)
		}
	}
	return sortEntries(found)
}

// selected returns the Pods or ReplicaSets that match a selector, of which required is a part.
func (c *cache) selected(kind schema.GroupKind, namespace string, required map[string]string, selector labels.Selector) []*entry {
	if selector == nil {
		return nil
	}
	var found []*entry
	for candidate := range c.labelled[rarestLabel(c.labelled, kind, namespace, required)] {
		if selector.Matches(labels.Set(candidate.labels)) {
			found = append(found, candidate)
		}
	}
	return sortEntries(found)
}

// podsOf returns the pods that a Service or a PodDisruptionBudget selects.
func (c *cache) podsOf(e *entry) []*entry {
	return c.selected(podKind, e.key.Namespace, e.required, e.selector)
}

// selectorsOf returns the Services and PodDisruptionBudgets that select a pod.
func (c *cache) selectorsOf(pod *entry) []*entry {
	var found []*entry
	look := func(name, value string) {
		for candidate := range c.selecting[labelKey{podKind.Kind, pod.key.Namespace, name, value}] {
			if candidate.selector.Matches(labels.Set(pod.labels)) {
				found = append(found, candidate)
			}
		}
	}
	look("", "")
	for name, value := range pod.labels {
		look(name, value)
	}
	return sortEntries(found)
}

func (c *cache) namespaceTerminating(name string) bool {
	namespace := c.objects[keyOf(namespaceKind, "", name)]
	return namespace != nil && namespace.deleting
}
