package tap

import (
	"maps"
	"net"
	"slices"
	"syscall"
	"time"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
)

// Line is the connection of one life of a controller. It is an http.RoundTripper for the API.
type Line struct {
	tap        *Tap
	controller string
	allows     func(*history.Request) bool
	cut        chan struct{}

	isCut      bool
	crashed    bool
	refusals   int
	contacted  bool
	looked     bool
	leaseFault bool
	// underWay counts the calls that the server or a mock may still act on.
	underWay int
	streams  []*stream
	lists    map[string]*listing
	leases   map[kube.Key]bool
}

var (
	errRefused = &net.OpError{Op: "dial", Net: "tcp", Err: syscall.ECONNREFUSED}
	errReset   = &net.OpError{Op: "read", Net: "tcp", Err: syscall.ECONNRESET}
)

// Status is what the engine needs to know of a line.
type Status struct {
	// Crashed says that a crash fault has cut the line.
	Crashed bool
	// Contacted says that a request came, and Looked that one was a list or a watch.
	Contacted, Looked bool
	// LeaseFault says that a fault struck a Lease, which excuses an exit.
	LeaseFault bool
	// Drained says that no call is under way.
	Drained bool
}

// Status returns the line's present status.
func (l *Line) Status() Status {
	l.tap.mutex.Lock()
	defer l.tap.mutex.Unlock()
	return Status{Crashed: l.crashed, Contacted: l.contacted, Looked: l.looked, LeaseFault: l.leaseFault, Drained: l.underWay == 0}
}

// Leases returns the Leases that the controller has written.
func (l *Line) Leases() []kube.Key {
	l.tap.mutex.Lock()
	defer l.tap.mutex.Unlock()
	return slices.SortedFunc(maps.Keys(l.leases), kube.Key.Compare)
}

// Cut ends the line: no further call reaches the API or a mock.
func (l *Line) Cut() { l.sever(false) }

func (l *Line) sever(crashed bool) {
	t := l.tap
	t.mutex.Lock()
	if l.isCut {
		t.mutex.Unlock()
		return
	}
	l.isCut, l.crashed = true, crashed
	close(l.cut)
	t.lines = remove(t.lines, l)
	t.held = slices.DeleteFunc(t.held, func(held *heldRequest) bool { return held.line == l })
	streams := l.streams
	l.streams = nil
	t.mutex.Unlock()
	for _, open := range streams {
		open.cancel()
	}
	t.config.Recorder.Signal()
}

// enter admits a call unless the line is cut. The caller must call leave.
func (l *Line) enter() (leave func(), err error) {
	l.tap.mutex.Lock()
	defer l.tap.mutex.Unlock()
	if l.isCut {
		return nil, errRefused
	}
	l.contacted = true
	l.underWay++
	return func() {
		l.tap.mutex.Lock()
		defer l.tap.mutex.Unlock()
		l.underWay--
	}, nil
}

// slowZombie makes a dead controller that retries without a pause let the virtual clock move.
func (l *Line) slowZombie() {
	const freeRefusals = 1000
	l.tap.mutex.Lock()
	if l.isCut {
		l.refusals++
	}
	spinning := l.refusals > freeRefusals
	l.tap.mutex.Unlock()
	if spinning {
		time.Sleep(time.Second)
	}
}

func (l *Line) record(entry history.Entry) int {
	entry.Controller = l.controller
	return l.tap.config.Recorder.Add(entry)
}
