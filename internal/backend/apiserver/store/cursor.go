package store

import (
	"errors"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
)

// ErrEnded says that a cursor's kind is no longer served as it was.
var ErrEnded = errors.New("the watch has ended")

// Cursor reads a kind's history. It has no queue of its own, so a slow reader costs writers
// neither time nor memory: it falls behind the history, and expires.
type Cursor struct {
	store    *Store
	objects  *collection
	revision int64
	// end, unless zero, is the last revision that it reads.
	end  int64
	wake chan struct{}
}

// Follow returns a cursor over the changes after a revision.
func (s *Store) Follow(resource schema.GroupResource, revision int64) *Cursor {
	s.mu.Lock()
	defer s.mu.Unlock()
	cursor := &Cursor{store: s, objects: s.collection(resource), revision: revision, wake: make(chan struct{}, 1)}
	cursor.objects.cursors = append(cursor.objects.cursors, cursor)
	return cursor
}

// EndCursors ends a kind's cursors once they have read what is committed.
func (s *Store) EndCursors(resource schema.GroupResource) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, cursor := range s.collection(resource).cursors {
		cursor.end = s.revision
		cursor.notify()
	}
}

func (c *Cursor) notify() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Wake receives when there may be more to read.
func (c *Cursor) Wake() <-chan struct{} { return c.wake }

// Next returns the next change. With none, it returns an Event with no type, whose revision is
// the one up to which everything has been read.
func (c *Cursor) Next() (Event, error) {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	if c.revision < c.objects.forgotten {
		return Event{}, &ExpiredError{Asked: c.revision, Oldest: c.objects.forgotten}
	}
	history := c.objects.history
	if next := c.objects.after(c.revision); next < len(history) && (c.end == 0 || history[next].Revision <= c.end) {
		c.revision = history[next].Revision
		return history[next], nil
	}
	if c.end != 0 {
		return Event{}, ErrEnded
	}
	c.revision = max(c.revision, c.store.revision)
	return Event{Revision: c.revision}, nil
}

// Close frees the cursor.
func (c *Cursor) Close() {
	c.store.mu.Lock()
	defer c.store.mu.Unlock()
	c.objects.cursors = slices.DeleteFunc(c.objects.cursors, func(other *Cursor) bool { return other == c })
}
