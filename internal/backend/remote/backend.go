// Package remote runs scenarios on real API servers. The envtest, kind and cluster backends differ
// only in their Provider.
package remote

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rehearse/rehearse/internal/backend"
)

// cleanupTimeout bounds the removal of what a run or a backend made.
const cleanupTimeout = 2 * time.Minute

// Provider makes an API server available.
type Provider interface {
	Start(ctx context.Context) (Access, error)
	// Stop is called once after each Start, even one that failed.
	Stop() error
}

// Access says how to reach a server, and how the server reaches this machine.
type Access struct {
	// Kubeconfig has every right, in its current context.
	Kubeconfig []byte
	// Disposable says that the server ends with its Provider, or with this process.
	Disposable bool
	// Host is where the server finds this machine.
	Host Host
	// LoadImage is set if images can be copied to the nodes.
	LoadImage func(ctx context.Context, image string) error
}

// Backend runs scenarios on one server, one at a time.
type Backend struct {
	name     string
	traits   backend.Traits
	provider Provider
	turn     chan struct{}

	mutex   sync.Mutex
	started bool
	server  *server
	open    *run
}

// New returns a backend on the server that provider supplies.
func New(name string, traits backend.Traits, provider Provider) *Backend {
	return &Backend{name: name, traits: traits, provider: provider, turn: make(chan struct{}, 1)}
}

// Name implements backend.Backend.
func (b *Backend) Name() string { return b.name }

// Traits implements backend.Backend.
func (b *Backend) Traits() backend.Traits { return b.traits }

// Start implements backend.Backend.
func (b *Backend) Start(ctx context.Context) error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if b.server != nil {
		return nil
	}
	b.started = true
	access, err := b.provider.Start(ctx)
	if err == nil {
		b.server, err = connect(ctx, access, b.traits.RealControllers)
	}
	if err != nil {
		return errors.Join(fmt.Errorf("backend %s did not start: %w", b.name, err), b.stop())
	}
	return nil
}

// Open implements backend.Backend.
func (b *Backend) Open(ctx context.Context, setup backend.Setup) (backend.World, error) {
	select {
	case b.turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	b.mutex.Lock()
	server := b.server
	if server == nil {
		b.mutex.Unlock()
		<-b.turn
		return nil, fmt.Errorf("backend %s is not started", b.name)
	}
	opened := newRun(server, setup.OnChange, func() { <-b.turn })
	b.open = opened
	b.mutex.Unlock()

	if err := opened.begin(ctx, setup.CRDs); err != nil {
		return nil, errors.Join(err, opened.Close(ctx))
	}
	if server.access.LoadImage != nil {
		return runWithNodes{opened}, nil
	}
	return opened, nil
}

// Stop implements backend.Backend. It closes a run that is still open.
func (b *Backend) Stop() error {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.stop()
}

func (b *Backend) stop() error {
	if !b.started {
		return nil
	}
	var err error
	if b.open != nil {
		b.server.discarding.Store(b.server.access.Disposable)
		err = b.open.Close(context.Background())
	}
	if b.server != nil {
		err = errors.Join(err, b.server.disconnect())
	}
	b.started, b.server, b.open = false, nil, nil
	return errors.Join(err, b.provider.Stop())
}

type runWithNodes struct{ *run }

func (r runWithNodes) HostAddress() (string, error) {
	host := r.server.access.Host
	if host.Listen != host.Name {
		return "", errors.New("pods have no direct route to this machine, since the container engine runs in a virtual machine")
	}
	return host.Listen, nil
}

func (r runWithNodes) LoadImage(ctx context.Context, image string) error {
	return r.server.access.LoadImage(ctx, image)
}
