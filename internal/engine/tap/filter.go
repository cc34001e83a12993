package tap

import (
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// FilterOptions says which watches a filter acts on, and how. By default it holds their events.
type FilterOptions struct {
	// Controller is empty for all of them.
	Controller string
	Kind       schema.GroupKind
	// Drop loses the events. When the filter is removed, the watches answer 410.
	Drop bool
	// Past, if set, is what the next list that fills a cache shows.
	Past map[kube.Key]*kube.Object
	// OnEffect is called when the filter changes what a controller sees. It must not call the tap.
	OnEffect func(controller string)
	// OnFreshList, if set, is called for a list that Past cannot act on, since it asks for the latest state.
	OnFreshList func()
}

// WatchFilter changes what watches show, until it is removed.
type WatchFilter struct {
	FilterOptions
	tap     *Tap
	removed bool
	// rewound holds the listings that were shown the past.
	rewound map[string]bool
	// unlisted holds the connections whose watch was expired and that have not listed again.
	unlisted map[*Connection]bool
}

// FilterWatches adds a filter. Events that are already queued still pass.
func (t *Tap) FilterWatches(options FilterOptions) *WatchFilter {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	f := &WatchFilter{FilterOptions: options, tap: t, rewound: map[string]bool{}, unlisted: map[*Connection]bool{}}
	t.filters = append(t.filters, f)
	for _, s := range f.streams() {
		s.through = len(s.queue)
	}
	return f
}

// ReleaseHeld lets the events that are held so far pass, and goes on holding later ones. It reports whether
// there were any.
func (f *WatchFilter) ReleaseHeld() (some bool) {
	f.tap.mutex.Lock()
	defer f.tap.mutex.Unlock()
	for _, s := range f.streams() {
		some = some || len(s.queue) > 0
		s.through = len(s.queue)
		s.flush()
	}
	return some
}

// Remove lets events flow again, and reports whether the filter was still in place.
func (f *WatchFilter) Remove() bool {
	f.tap.mutex.Lock()
	defer f.tap.mutex.Unlock()
	if f.removed {
		return false
	}
	f.removed = true
	for _, s := range f.streams() {
		if f.Drop {
			f.OnEffect(s.connection.controller)
			f.unlisted[s.connection] = true
			expired := statusJSON(apierrors.NewResourceExpired("too old resource version: " + injectedMessage))
			s.queue = append(s.queue, frame{Type: watch.Error, Object: expired}, frame{})
		}
		s.flush()
	}
	return true
}

// Relisted reports whether every controller whose watch expired has listed the kind again.
func (f *WatchFilter) Relisted() bool {
	f.tap.mutex.Lock()
	defer f.tap.mutex.Unlock()
	maps.DeleteFunc(f.unlisted, func(connection *Connection, _ bool) bool { return connection.isClosed })
	return len(f.unlisted) == 0
}

func (f *WatchFilter) streams() []*stream {
	return slices.DeleteFunc(f.tap.streams(), func(s *stream) bool { return !f.watches(s.connection, s.key()) })
}

func (f *WatchFilter) watches(connection *Connection, key kube.Key) bool {
	return (f.Controller == "" || f.Controller == connection.controller) && f.Kind == key.GroupKind()
}

func (f *WatchFilter) rewinds(connection *Connection, key kube.Key) bool {
	return !f.removed && f.Past != nil && f.watches(connection, key)
}

// filter returns the filter that acts on a stream now, or nil.
func (s *stream) filter() *WatchFilter {
	for _, f := range s.connection.tap.filters {
		if !f.removed && f.watches(s.connection, s.key()) {
			return f
		}
	}
	return nil
}
