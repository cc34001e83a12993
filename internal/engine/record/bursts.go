package record

import (
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
)

// Bursts follows the changes in each namespace apart, for tests that run side by side: the whole run may never
// be at rest, and one test's writes are no new input to another. Cluster-scoped objects count as the namespace "".
type Bursts struct {
	quiet time.Duration
	next  int
	open  map[string]*Burst
}

// Burst is the changes in one namespace since its last input or pause.
type Burst struct {
	// Hottest is the object that changed most, and Changes says how often.
	Hottest kube.Key
	Changes int
	// counts also has the objects that changed elsewhere meanwhile, and inputs counts the writes there. Either may
	// be the cause of a change here.
	counts map[kube.Key]int
	inputs int
	last   time.Duration
}

// NewBursts takes the pause that ends a burst.
func NewBursts(quiet time.Duration) *Bursts { return &Bursts{quiet: quiet, open: map[string]*Burst{}} }

// Update reads the new entries, and returns the bursts that are under way, by namespace.
func (b *Bursts) Update(r *Recorder) map[string]*Burst {
	r.With(func(h *history.History) {
		for ; b.next < len(h.Entries); b.next++ {
			entry := &h.Entries[b.next]
			b.endPaused(entry.At)
			if model.IsInput(entry) {
				b.input(entry.Input.Key.Scope(), entry.At)
			} else if entry.Change != nil && !kube.IsEventOrLock(entry.Change.Object) {
				b.changed(kube.KeyOf(entry.Change.Object), entry.At)
			}
		}
		b.endPaused(r.At(time.Now()))
	})
	return b.open
}

func (b *Bursts) endPaused(now time.Duration) {
	for namespace, burst := range b.open {
		if now-burst.last >= b.quiet {
			delete(b.open, namespace)
		}
	}
}

func (b *Bursts) input(namespace string, at time.Duration) {
	for _, burst := range b.open {
		burst.inputs++
	}
	b.open[namespace] = &Burst{counts: map[kube.Key]int{}, last: at}
}

func (b *Bursts) changed(key kube.Key, at time.Duration) {
	if b.open[key.Scope()] == nil {
		b.open[key.Scope()] = &Burst{counts: map[kube.Key]int{}}
	}
	for _, burst := range b.open {
		burst.counts[key]++
	}
	own := b.open[key.Scope()]
	if own.last = at; own.counts[key] > own.Changes {
		own.Hottest, own.Changes = key, own.counts[key]
	}
}

func (b *Burst) unexplained() int { return b.Changes - 3*(len(b.counts)+b.inputs) }

// Endless reports whether the burst is past the limit of a whole run's.
func (b *Burst) Endless() bool { return b.unexplained() > changesOfOneObject }

// Churning reports whether it is well on its way there.
func (b *Burst) Churning() bool { return b.unexplained() > changesOfOneObject/8 }

// MarkRest records a rest, unless something new has happened since Activity gave that count.
func (r *Recorder) MarkRest(count uint64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.activity.count == count {
		r.activity.endBurst()
		r.add(history.Entry{Mark: &history.Mark{Kind: history.Rest}})
	}
}
