// Package backend is the interface between the engine and the API servers that scenarios run on.
package backend

import (
	"context"
	"net/http"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// Backend supplies each run of a scenario with a clean API server.
type Backend interface {
	// Name is what reports, and a scenario's backends list, call it.
	Name() string
	// Traits says what it can do. It may be called before Start.
	Traits() Traits
	// Start makes it ready. The error gives the cause and how to fix it.
	Start(ctx context.Context) error
	// Open begins a run. Unless the backend is Isolated, it waits until the last World is closed.
	Open(ctx context.Context, setup Setup) (World, error)
	// Stop removes everything that Start made. It is safe after a failed Start, and twice.
	Stop() error
}

// Traits is what a backend can do. Steps and checks ask this, never a backend's name.
type Traits struct {
	// InMemory worlds use no socket and start goroutines only from Open on, so they work inside a
	// synctest bubble. They report each change before the write that made it returns.
	InMemory bool
	// Isolated worlds share nothing, so they can be open side by side.
	Isolated bool
	// RealControllers says that a garbage collector, a namespace controller and kubelets run
	// there. Without them the engine runs the simulated cluster.
	RealControllers bool
	// Within is how long an expectation waits by default.
	Within time.Duration
}

// Setup is what a run needs of its world.
type Setup struct {
	// CRDs are established when Open returns. The same pointers come with every run of a
	// controller and are never changed, so what is derived from them can be cached.
	CRDs []*apiextensionsv1.CustomResourceDefinition
	// Seed decides UIDs and generated names where the server allows it.
	Seed int64
	// OnChange is told of each change to the run's objects, in order for each kind and never twice
	// at once. It must not block or call the server. The run's objects are those in namespaces that
	// it made and any other that it wrote to (reported as Added before that write), of every kind
	// that a request through Transport has named. A kind is always reported at one version.
	OnChange func(kube.Change)
	// CallLoopback lets an InMemory server call webhooks at loopback addresses, as a real one does.
	CallLoopback bool
}

// World is one run's API server.
type World interface {
	// Transport reaches the server with every right, whatever scheme and host a URL has.
	Transport() http.RoundTripper
	// Catalog lists the kinds served when Open returned.
	Catalog() *kube.Catalog
	// Namespace is a fresh, empty namespace that exists and has been reported to OnChange.
	Namespace() string
	// Sync returns once OnChange has been told of every change committed before the call.
	Sync(ctx context.Context) error
	// Pending names work that real controllers have yet to do for the run's objects, such as a
	// rollout or a garbage collection, or returns "". It does not call the server.
	Pending() string
	// Expose makes handler reachable by the API server, for webhooks, until Close.
	Expose(handler http.Handler) (Endpoint, error)
	// Close removes what the run made, finalizers or not, and ends the world's goroutines.
	Close(ctx context.Context) error
}

// ConversionRouter is a World that can send a kind's conversions to a handler, whatever address its CRD gives. That
// saves a write of the whole CRD in every run.
type ConversionRouter interface {
	RouteConversions(kind schema.GroupKind, url string)
}

// Endpoint is where the API server finds an exposed handler.
type Endpoint struct {
	// URL is https://HOST:PORT, with no path.
	URL      string
	CABundle []byte
}

// LogSaver is a Backend whose servers keep logs that help to explain a failure.
type LogSaver interface {
	// SaveLogs writes them to a folder and returns its path. It is called before Stop.
	SaveLogs() (string, error)
}

// InstallLabel marks the objects that install a controller as a pod. Close removes them like any others, but
// they are not reported to OnChange and never count as pending.
const InstallLabel = "rehearse/backstage"

// Nodes is a World that can run a controller as a pod.
type Nodes interface {
	// HostAddress is an IP address of this machine that pods can reach.
	HostAddress() (string, error)
	// LoadImage copies an image from the local container engine to the nodes, unless it is there.
	LoadImage(ctx context.Context, image string) error
}
