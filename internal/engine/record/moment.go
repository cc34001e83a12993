package record

import (
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// replacement is a change to one of the recorder's objects. before is nil for a new one.
type replacement struct{ before, changed *kube.Object }

// Moment is a point in a run. It costs nothing until its objects are asked for. It serves one goroutine.
type Moment struct {
	recorder *Recorder
	changes  int
	objects  map[kube.Key]*kube.Object
}

// Now returns the present moment.
func (r *Recorder) Now() *Moment {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	return &Moment{recorder: r, changes: len(r.replacements)}
}

// Objects returns the state that every object had then.
func (m *Moment) Objects() map[kube.Key]*kube.Object {
	if m.objects != nil {
		return m.objects
	}
	r := m.recorder
	r.mutex.Lock()
	defer r.mutex.Unlock()
	m.objects = maps.Clone(r.objects)
	for _, later := range slices.Backward(r.replacements[m.changes:]) {
		if key := kube.KeyOf(later.changed); later.before == nil {
			delete(m.objects, key)
		} else {
			m.objects[key] = later.before
		}
	}
	return m.objects
}

// Untouched reports whether all the objects of that moment are still as they were, apart from Events and locks.
func (m *Moment) Untouched() bool {
	r := m.recorder
	r.mutex.Lock()
	defer r.mutex.Unlock()
	added := map[kube.Key]bool{}
	for _, later := range r.replacements[m.changes:] {
		if key := kube.KeyOf(later.changed); later.before == nil {
			added[key] = true
		} else if !added[key] && !kube.IsEventOrLock(later.changed) {
			return false
		}
	}
	return true
}
