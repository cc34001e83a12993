// Package tap stands between a controller and its world. It records every API request, watch event
// and external call, and orders them under the virtual clock. Package fault acts through it.
package tap

import (
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/clock"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/history"
)

// Config is what a tap is attached to.
type Config struct {
	// Upstream reaches the API server.
	Upstream http.RoundTripper
	// Client is for the tap's own reads.
	Client   *kube.Client
	Kinds    *kube.Directory
	Recorder *record.Recorder
	Clock    clock.Clock
	// Intercept answers each call that the controller's role allows.
	Intercept func(*Call) (*http.Response, error)
	// Mirrored says that the recorder learns of each change before its write returns, which saves
	// reading objects back.
	Mirrored bool
	// HasNodes says that pods really run, and can answer what no mock does.
	HasNodes bool
	Seed     int64
}

// Tap serves one run.
type Tap struct {
	config Config
	// servesUser says that a user's command is connected.
	servesUser atomic.Bool

	// mutex guards what follows, and the fields of every Connection and stream. It is never held across a
	// call that can wait.
	mutex       sync.Mutex
	random      *rand.Rand
	connections []*Connection
	held        []*heldRequest
	open        int
	inFlight    int
	delayed     int
	filters     []*WatchFilter
	// holders has the replica that last wrote each lock.
	holders map[lockOf]*Connection
}

// New makes the tap of a run.
func New(config Config) *Tap {
	return &Tap{config: config, holders: map[lockOf]*Connection{}, random: rand.New(rand.NewPCG(uint64(config.Seed), 0))}
}

// Connect gives one instance of a controller its connection. With a nil allows, every request is allowed.
func (t *Tap) Connect(controller string, allows func(*history.Request) bool) *Connection {
	connection := &Connection{
		tap: t, controller: controller, allows: allows, closed: make(chan struct{}),
		lists: map[string]*listing{}, leases: map[kube.Key]bool{}, pods: map[string]mock.Pods{},
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.connections = append(t.connections, connection)
	return connection
}

// InFlight reports whether a write, or a request that is no mere repeat, is still unanswered.
func (t *Tap) InFlight() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.inFlight > 0
}

// Delaying reports whether a delay fault is holding a call.
func (t *Tap) Delaying() bool {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.delayed > 0
}

// count raises a counter of the tap until the returned function is called.
func (t *Tap) count(counter *int) (done func()) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	*counter++
	return func() {
		t.mutex.Lock()
		defer t.mutex.Unlock()
		*counter--
	}
}

// streams returns the open watches in an order that does not depend on when they were opened.
func (t *Tap) streams() []*stream {
	var all []*stream
	for _, connection := range t.connections {
		all = append(all, connection.streams...)
	}
	return all
}

func remove[T comparable](items []T, item T) []T {
	return slices.DeleteFunc(items, func(other T) bool { return other == item })
}
