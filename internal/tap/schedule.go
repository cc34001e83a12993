package tap

import (
	"context"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
)

type heldRequest struct {
	line *Line
	// order sorts requests, since the order of their arrival is the Go scheduler's whim.
	order   string
	fresh   bool
	release chan struct{}
}

// hold waits for the request's turn under the seeded scheduler.
func (l *Line) hold(ctx context.Context, order string, fresh bool) error {
	t := l.tap
	t.mutex.Lock()
	if t.config.Clock != history.Virtual || t.open > 0 || l.isCut || kube.LockHeld(ctx) {
		t.mutex.Unlock()
		return nil
	}
	held := &heldRequest{line: l, order: order, fresh: fresh, release: make(chan struct{})}
	at, _ := slices.BinarySearchFunc(t.held, order+"\x00", func(other *heldRequest, order string) int {
		return strings.Compare(other.order, order)
	})
	t.held = slices.Insert(t.held, at, held)
	t.mutex.Unlock()
	t.config.Recorder.Signal()

	select {
	case <-held.release:
		return nil
	case <-l.cut:
		return errRefused
	case <-ctx.Done():
		t.mutex.Lock()
		defer t.mutex.Unlock()
		t.held = remove(t.held, held)
		return ctx.Err()
	}
}

// Open serves requests at once until the returned function is called. The engine opens the tap
// while it waits for a webhook, which may call the API, since it cannot schedule meanwhile.
func (t *Tap) Open() (done func()) { return t.count(&t.open) }

// Backlog describes what the scheduler holds.
type Backlog struct {
	// Any says that something is held, and OnlyRepeats that all of it is repeated requests.
	Any, OnlyRepeats bool
}

// Backlog returns what could be released now.
func (t *Tap) Backlog() Backlog {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	events := slices.ContainsFunc(t.streams(), func(s *stream) bool { return s.releasable() > 0 })
	fresh := slices.ContainsFunc(t.held, func(held *heldRequest) bool { return held.fresh })
	return Backlog{Any: events || len(t.held) > 0, OnlyRepeats: len(t.held) > 0 && !events && !fresh}
}

// Release lets one held request or watch event go, chosen by the seed. With rival set, the choice
// may instead fall on that other actor. It reports whether it released anything.
func (t *Tap) Release(rival bool) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	streams := t.streams()
	// A watch is as likely as its queue is long, so that caches keep up in a large run.
	choices := len(t.held)
	for _, s := range streams {
		choices += s.releasable()
	}
	if choices == 0 {
		return false
	}
	if rival {
		choices++
	}
	choice := t.random.IntN(choices)
	if choice < len(t.held) {
		close(t.held[choice].release)
		t.held = slices.Delete(t.held, choice, choice+1)
		return true
	}
	choice -= len(t.held)
	for _, s := range streams {
		if choice -= s.releasable(); choice < 0 {
			s.deliverNext()
			return true
		}
	}
	return false
}
