package fakes

import (
	"context"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// runNamespace can be the same in every run, since each has a server of its own.
const runNamespace = "rehearse"

// Backend returns the in-memory backend, which gives each run an API server of its own.
func Backend() backend.Backend { return inMemory{} }

type inMemory struct{}

func (inMemory) Name() string { return "fake" }

func (inMemory) Traits() backend.Traits {
	return backend.Traits{InMemory: true, Isolated: true, Within: 10 * time.Second}
}

func (inMemory) Start(context.Context) error { return nil }

func (inMemory) Stop() error { return nil }

func (inMemory) Open(ctx context.Context, setup backend.Setup) (backend.World, error) {
	server, err := apiserver.New(apiserver.Options{CRDs: setup.CRDs, Seed: setup.Seed, OnChange: setup.OnChange, CallLoopback: setup.CallLoopback})
	if err != nil {
		return nil, err
	}
	opened := &run{server: server, catalog: server.Catalog()}
	namespaces, _ := opened.catalog.ForPlural("", "namespaces")
	namespace := &kube.Object{}
	namespace.SetName(runNamespace)
	if _, err := (&kube.Client{Transport: server, SharedReplies: true}).Create(ctx, namespaces, namespace); err != nil {
		return nil, err
	}
	return opened, nil
}

type run struct {
	server  *apiserver.Server
	catalog *kube.Catalog
}

func (r *run) Transport() http.RoundTripper { return r.server }

func (r *run) Catalog() *kube.Catalog { return r.catalog }

func (*run) Namespace() string { return runNamespace }

func (*run) Sync(context.Context) error { return nil }

func (*run) Pending() string { return "" }

func (r *run) Expose(handler http.Handler) (backend.Endpoint, error) {
	return backend.Endpoint{URL: r.server.Expose(handler)}, nil
}

func (r *run) RouteConversions(kind schema.GroupKind, url string) {
	r.server.RouteConversions(kind, url)
}

func (r *run) Close(context.Context) error {
	r.server.Close()
	return nil
}
