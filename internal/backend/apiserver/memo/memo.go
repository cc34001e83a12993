// Package memo remembers the results of pure functions for all the servers of a process.
package memo

import "sync"

// Table is a cache that starts afresh when it is full.
type Table[K comparable, V any] struct {
	limit  int
	mu     sync.RWMutex
	values map[K]V
}

// New returns a table that holds at most limit values.
func New[K comparable, V any](limit int) *Table[K, V] {
	return &Table[K, V]{limit: limit, values: map[K]V{}}
}

// Get returns the value for a key, computing it if need be. The value must not be changed.
func (t *Table[K, V]) Get(key K, compute func() V) V {
	t.mu.RLock()
	value, found := t.values[key]
	t.mu.RUnlock()
	if found {
		return value
	}
	value = compute()
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.values) >= t.limit {
		clear(t.values)
	}
	t.values[key] = value
	return value
}
