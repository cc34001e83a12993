package tap

import (
	"context"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
)

type heldRequest struct {
	connection *Connection
	// order sorts requests, since the order of their arrival depends on Go's scheduler.
	order   string
	fresh   bool
	release chan struct{}
}

// hold waits for the request's turn under the seeded scheduler.
func (c *Connection) hold(ctx context.Context, order string, fresh bool) error {
	if err := c.awaitResume(ctx); err != nil {
		return err
	}
	t := c.tap
	t.mutex.Lock()
	if !t.config.Clock.Ordered() || t.open > 0 || c.isClosed || kube.LockHeld(ctx) {
		t.mutex.Unlock()
		return nil
	}
	held := &heldRequest{connection: c, order: order, fresh: fresh, release: make(chan struct{})}
	at, _ := slices.BinarySearchFunc(t.held, order+"\x00", func(other *heldRequest, order string) int {
		return strings.Compare(other.order, order)
	})
	t.held = slices.Insert(t.held, at, held)
	t.mutex.Unlock()
	t.config.Recorder.Signal()

	select {
	case <-held.release:
		return nil
	case <-c.closed:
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

// HoldsOnlyRepeats reports whether something could be released now, and all of it is repeated requests.
func (t *Tap) HoldsOnlyRepeats() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return len(t.held) > 0 && !slices.ContainsFunc(t.held, func(held *heldRequest) bool { return held.fresh }) &&
		!slices.ContainsFunc(t.streams(), func(s *stream) bool { return s.releasable() > 0 })
}

// Release lets one held request or watch event go, chosen by the seed. If the cluster has work, the
// choice may instead fall on that. It reports whether it released anything.
func (t *Tap) Release(clusterHasWork bool) bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	streams := t.streams()
	// A replica that works without the Lease would find nothing to do if its leader were faster.
	if at := slices.IndexFunc(streams, func(s *stream) bool { return s.connection.standsBy() && s.releasable() > 0 }); at >= 0 {
		streams[at].deliverNext()
		return true
	}
	// A watch is as likely as its queue is long, so that caches keep up in a large run.
	choices := len(t.held)
	for _, s := range streams {
		choices += s.releasable()
	}
	if choices == 0 {
		return false
	}
	if clusterHasWork {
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
