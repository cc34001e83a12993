package store

import (
	"fmt"
	"maps"
	"slices"
	"sort"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ExpiredError says that a revision is older than the history kept.
type ExpiredError struct{ Asked, Oldest int64 }

func (e *ExpiredError) Error() string {
	return fmt.Sprintf("too old resource version: %d (%d)", e.Asked, e.Oldest)
}

// Key returns what orders objects in a list.
func (v *Version) Key() string { return v.Meta().Namespace + "/" + v.Meta().Name }

type listing struct {
	namespace string
	// change is the revision of the last change that it shows.
	change int64
	items  []*Version
}

// List returns the objects of a namespace, or with "" all, in the order of their keys, and the
// present revision. The slice must not be changed.
func (s *Store) List(resource schema.GroupResource, namespace string) ([]*Version, int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.collection(resource).list(namespace, s.revision), s.revision
}

// ListAt is List as it was at an earlier revision.
func (s *Store) ListAt(resource schema.GroupResource, namespace string, revision int64) ([]*Version, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects := s.collection(resource)
	if revision < objects.forgotten {
		return nil, &ExpiredError{Asked: revision, Oldest: objects.forgotten}
	}
	return objects.list(namespace, revision), nil
}

// after returns the index in the history of the first change after a revision.
func (c *collection) after(revision int64) int {
	return sort.Search(len(c.history), func(i int) bool { return c.history[i].Revision > revision })
}

func (c *collection) list(namespace string, revision int64) []*Version {
	later, change := c.after(revision), c.forgotten
	if later > 0 {
		change = c.history[later-1].Revision
	}
	if c.listed.change == change && c.listed.namespace == namespace {
		return c.listed.items
	}
	byKey := map[string]*Version{}
	add := func(names map[string]*Version) {
		for _, version := range names {
			byKey[version.Key()] = version
		}
	}
	if namespace != "" {
		add(c.byNamespace[namespace])
	} else {
		for _, names := range c.byNamespace {
			add(names)
		}
	}
	for _, event := range slices.Backward(c.history[later:]) {
		switch {
		case namespace != "" && event.Current.Meta().Namespace != namespace:
		case event.Previous == nil:
			delete(byKey, event.Current.Key())
		default:
			byKey[event.Current.Key()] = event.Previous
		}
	}
	items := make([]*Version, 0, len(byKey))
	for _, key := range slices.Sorted(maps.Keys(byKey)) {
		items = append(items, byKey[key])
	}
	c.listed = listing{namespace: namespace, change: change, items: items}
	return items
}
