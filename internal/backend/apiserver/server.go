// Package apiserver is a Kubernetes API server in memory.
//
// It starts no goroutine and opens no socket: a request is served on its caller's goroutine, and a
// watch on that of whoever reads it. What follows from kinds and schemas alone is built once for
// each process, so a new Server costs microseconds. It runs no controllers either, apart from
// those that a real API server runs for CustomResourceDefinitions.
package apiserver

import (
	"fmt"
	"net/http"
	"sync"
	"sync/atomic"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/backend/apiserver/managed"
	"github.com/rehearse/rehearse/internal/backend/apiserver/store"
	"github.com/rehearse/rehearse/internal/backend/apiserver/strategy"
	"github.com/rehearse/rehearse/internal/backend/apiserver/webhook"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// Options configure a Server.
type Options struct {
	// CRDs are established from the start. They must never change afterwards.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Seed decides UIDs, generated names and allocated addresses.
	Seed int64
	// OnChange is told of each write, at the kind's storage version, before the request returns.
	// The system namespaces and CRDs, which are there from the start, are reported as Added just
	// before they are first written to. It must not block or call the server.
	OnChange func(kube.Change)
	// CallLoopback lets it call webhooks at loopback addresses, which takes a socket.
	CallLoopback bool
}

// Server is an API server whose every client has every right. It is an http.Handler and an
// http.RoundTripper.
type Server struct {
	store    *store.Store
	registry atomic.Pointer[registry]
	random   *random
	webhooks webhook.Network
	// definitions is held while the registry is brought in line with the stored CRDs.
	definitions sync.Mutex

	closed    chan struct{}
	closeOnce sync.Once
}

// New returns a server that holds the system namespaces and the given CRDs.
func New(options Options) (*Server, error) {
	initial := initialRegistry(options.CRDs)
	if initial.err != nil {
		return nil, initial.err
	}
	server := &Server{random: newRandom(options.Seed), closed: make(chan struct{})}
	server.webhooks.Loopback = options.CallLoopback
	server.registry.Store(initial.registry)
	server.store = store.New(func(change watch.EventType, version *store.Version) {
		if options.OnChange != nil {
			options.OnChange(kube.Change{Type: change, Object: &kube.Object{Object: managed.Whole(version)}, Typed: version.Object})
		}
	})
	server.store.Preload(initial.objects)
	return server, nil
}

// Catalog returns the kinds that a new server with these CRDs serves.
func Catalog(crds []*apiextensionsv1.CustomResourceDefinition) *kube.Catalog {
	return initialRegistry(crds).catalog()
}

// Catalog returns the kinds served now. The pointer changes only when they may have.
func (s *Server) Catalog() *kube.Catalog { return s.registry.Load().catalog() }

// Expose returns the https URL under which webhook configurations can name a handler. The server
// calls it in memory.
func (s *Server) Expose(handler http.Handler) string { return s.webhooks.Expose(handler) }

// RouteConversions sends a kind's conversions to a URL that Expose has returned, in place of the one in its CRD.
func (s *Server) RouteConversions(kind schema.GroupKind, url string) {
	s.webhooks.RouteConversions(kind, url)
}

// Close ends every watch, and fails every later request.
func (s *Server) Close() { s.closeOnce.Do(func() { close(s.closed) }) }

var errClosed = fmt.Errorf("the in-memory API server is closed: %w", http.ErrServerClosed)

// cluster is the server as the rules of kinds see it.
type cluster struct{ server *Server }

func (c cluster) Get(resource schema.GroupResource, namespace, name string) strategy.Object {
	if version := c.server.store.Get(resource, namespace, name); version != nil {
		return version.Object
	}
	return nil
}

func (c cluster) List(resource schema.GroupResource, namespace string) []strategy.Object {
	versions, _ := c.server.store.List(resource, namespace)
	objects := make([]strategy.Object, len(versions))
	for i, version := range versions {
		objects[i] = version.Object
	}
	return objects
}

func (c cluster) Claimed(claim string) bool { return c.server.store.Claimed(claim) }

func (c cluster) Random(n int) int { return c.server.random.below(n) }
