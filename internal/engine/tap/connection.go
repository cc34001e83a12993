package tap

import (
	"maps"
	"net"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/history"
)

// Connection links one start of a controller to the run. It is an http.RoundTripper for the API.
type Connection struct {
	tap        *Tap
	controller string
	allows     func(*history.Request) bool
	closed     chan struct{}
	// pods holds the mocks that may answer for pods. It is complete before the first request.
	pods map[string]mock.Pods

	isClosed   bool
	crashed    bool
	refusals   int
	contacted  bool
	hasListed  bool
	leaseFault bool
	// underWay counts the calls that the server or a mock may still act on.
	underWay int
	streams  []*stream
	lists    map[string]*listing
	leases   map[kube.Key]bool

	replica
	// standing is a history.Standing. It is read with and without the mutex.
	standing atomic.Int32
}

var (
	errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	// ErrReset is what a caller sees of a connection that breaks.
	ErrReset = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
)

// Status is what the engine needs to know of a connection.
type Status struct {
	// Crashed says that a crash fault has closed the connection.
	Crashed bool
	// Contacted says that a request came, and Listed that one was a list or a watch.
	Contacted, Listed bool
	// LeaseFault says that a fault hit a Lease, which excuses an exit.
	LeaseFault bool
	// Drained says that no call is under way.
	Drained bool
}

// Status returns the connection's present status.
func (c *Connection) Status() Status {
	c.tap.mutex.Lock()
	defer c.tap.mutex.Unlock()
	return Status{Crashed: c.crashed, Contacted: c.contacted, Listed: c.hasListed, LeaseFault: c.leaseFault, Drained: c.underWay == 0}
}

// Leases returns the Leases that the controller has written.
func (c *Connection) Leases() []kube.Key {
	c.tap.mutex.Lock()
	defer c.tap.mutex.Unlock()
	return slices.SortedFunc(maps.Keys(c.leases), kube.Key.Compare)
}

// Close ends the connection: no further call reaches the API or a mock.
func (c *Connection) Close() { c.close(false) }

func (c *Connection) close(crashed bool) {
	t := c.tap
	t.mutex.Lock()
	if c.isClosed {
		t.mutex.Unlock()
		return
	}
	c.isClosed, c.crashed = true, crashed
	close(c.closed)
	t.connections = remove(t.connections, c)
	t.held = slices.DeleteFunc(t.held, func(held *heldRequest) bool { return held.connection == c })
	streams := c.streams
	c.streams = nil
	t.mutex.Unlock()
	for _, open := range streams {
		open.cancel()
	}
	t.config.Recorder.Signal()
}

// enter admits a call unless the connection is closed. The caller must call leave.
func (c *Connection) enter() (leave func(), err error) {
	c.tap.mutex.Lock()
	defer c.tap.mutex.Unlock()
	if c.isClosed {
		return nil, errRefused
	}
	c.contacted = true
	c.underWay++
	return func() {
		c.tap.mutex.Lock()
		defer c.tap.mutex.Unlock()
		c.underWay--
	}, nil
}

// slowAfterClose makes a dead controller that retries without a pause let the virtual clock move.
func (c *Connection) slowAfterClose() {
	const freeRefusals = 1000
	c.tap.mutex.Lock()
	if c.isClosed {
		c.refusals++
	}
	spinning := c.refusals > freeRefusals
	c.tap.mutex.Unlock()
	if spinning {
		time.Sleep(time.Second)
	}
}

func (c *Connection) record(entry history.Entry) int {
	entry.Controller, entry.Replica, entry.Standing = c.controller, c.number, history.Standing(c.standing.Load())
	return c.tap.config.Recorder.Add(entry)
}
