// Package store keeps the in-memory API server's objects and their recent history, as etcd and
// the watch cache do for a real one.
package store

import (
	"errors"
	"slices"
	"strconv"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
)

const (
	// firstRevision leaves room for resourceVersions that are too old, as on any real server.
	firstRevision = 100
	// minHistory is how many changes each kind remembers. For a cursor that is behind, it has room for one more for
	// each of its objects.
	minHistory = 1000
)

// ErrRaced says that another write came first. The caller reads again and retries.
var ErrRaced = errors.New("the object changed during the write")

// Event is one committed write.
type Event struct {
	Type     watch.EventType
	Revision int64
	// Current is the new state, or for a deletion the last one at the deletion's revision.
	Current *Version
	// Previous is nil for an addition.
	Previous *Version
}

// Store holds objects of every kind under one sequence of revisions.
type Store struct {
	onChange func(watch.EventType, *Version)

	mu          sync.Mutex
	revision    int64
	collections map[schema.GroupResource]*collection
	claims      map[string]bool
}

// collection is the objects of one kind.
type collection struct {
	byNamespace map[string]map[string]*Version
	size, peak  int
	// history holds every change after the revision forgotten.
	history   []Event
	forgotten int64
	cursors   []*Cursor
	// listed is the last list, kept for its later pages.
	listed listing
}

// New returns an empty store. onChange is called in commit order, with the store locked. It
// hears of a preloaded object only once that is written to.
func New(onChange func(watch.EventType, *Version)) *Store {
	return &Store{
		onChange: onChange, revision: firstRevision,
		collections: map[schema.GroupResource]*collection{}, claims: map[string]bool{},
	}
}

func (s *Store) collection(resource schema.GroupResource) *collection {
	found := s.collections[resource]
	if found == nil {
		found = &collection{byNamespace: map[string]map[string]*Version{}, forgotten: firstRevision}
		s.collections[resource] = found
	}
	return found
}

func (s *Store) collectionOf(version *Version) *collection {
	return s.collection(version.Kind.Family.Storage.Resource())
}

// Preload adds objects that were there before the store's first revision.
func (s *Store) Preload(versions []*Version) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, version := range versions {
		s.collectionOf(version).set(version)
	}
}

// Revision returns the revision of the last write.
func (s *Store) Revision() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.revision
}

// Get returns an object, or nil.
func (s *Store) Get(resource schema.GroupResource, namespace, name string) *Version {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.collections[resource]; found != nil {
		return found.byNamespace[namespace][name]
	}
	return nil
}

// Count returns how many objects a kind has.
func (s *Store) Count(resource schema.GroupResource) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	if found := s.collections[resource]; found != nil {
		return found.size
	}
	return 0
}

// Claimed reports whether an object holds a claim.
func (s *Store) Claimed(claim string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.claims[claim]
}

// Put takes over an object and stores it in place of previous, which is nil for a new one.
func (s *Store) Put(previous *Version, kind *strategy.Kind, object strategy.Object) (*Version, error) {
	return s.put(previous, kind, object, false)
}

// PutUndefaulted is Put for a new object that no later write is the Same as.
func (s *Store) PutUndefaulted(kind *strategy.Kind, object strategy.Object) (*Version, error) {
	return s.put(nil, kind, object, true)
}

func (s *Store) put(previous *Version, kind *strategy.Kind, object strategy.Object, undefaulted bool) (*Version, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects := s.collection(kind.Resource())
	if objects.byNamespace[object.GetNamespace()][object.GetName()] != previous {
		return nil, ErrRaced
	}
	s.revision++
	object.SetResourceVersion(strconv.FormatInt(s.revision, 10))
	event := Event{Type: watch.Modified, Revision: s.revision, Current: NewVersion(kind, object), Previous: previous}
	if previous == nil {
		event.Type, event.Current.undefaulted = watch.Added, undefaulted
	}
	objects.set(event.Current)
	s.record(objects, event)
	return event.Current, nil
}

// Remove deletes an object, and returns its last state at the revision of the deletion.
func (s *Store) Remove(previous *Version) (*Version, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	objects, meta := s.collectionOf(previous), previous.Meta()
	names := objects.byNamespace[meta.Namespace]
	if names[meta.Name] != previous {
		return nil, ErrRaced
	}
	delete(names, meta.Name)
	if len(names) == 0 {
		delete(objects.byNamespace, meta.Namespace)
	}
	objects.size--
	s.revision++
	last := previous.At(s.revision)
	s.record(objects, Event{Type: watch.Deleted, Revision: s.revision, Current: last, Previous: previous})
	return last, nil
}

func (c *collection) set(version *Version) {
	meta := version.Meta()
	names := c.byNamespace[meta.Namespace]
	if names == nil {
		names = map[string]*Version{}
		c.byNamespace[meta.Namespace] = names
	}
	if names[meta.Name] == nil {
		c.size++
		c.peak = max(c.peak, c.size)
	}
	names[meta.Name] = version
}

func (s *Store) record(objects *collection, event Event) {
	s.moveClaims(event)
	for objects.mayForget() {
		objects.forgotten = objects.history[0].Revision
		objects.history[0] = Event{}
		objects.history = objects.history[1:]
	}
	objects.history = append(objects.history, event)
	for _, cursor := range objects.cursors {
		cursor.notify()
	}
	if event.Previous != nil {
		if event.Previous.preloaded {
			s.onChange(watch.Added, event.Previous)
		}
		event.Current.inherit(event.Previous)
	}
	s.onChange(event.Type, event.Current)
}

// mayForget reports whether the oldest change is to make room for another.
func (c *collection) mayForget() bool {
	if len(c.history) < minHistory {
		return false
	}
	unread := slices.ContainsFunc(c.cursors, func(cursor *Cursor) bool { return cursor.revision < c.history[0].Revision })
	return !unread || len(c.history) >= minHistory+c.peak
}

func (s *Store) moveClaims(event Event) {
	claims := event.Current.Kind.Rules.Claims
	if claims == nil {
		return
	}
	if event.Previous != nil {
		for _, claim := range claims(event.Previous.Object) {
			delete(s.claims, claim)
		}
	}
	if event.Type != watch.Deleted {
		for _, claim := range claims(event.Current.Object) {
			s.claims[claim] = true
		}
	}
}
