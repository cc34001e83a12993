package remote

import (
	"context"
	"fmt"
	"net/http/httptest"
	"testing"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// disposable provides a server that calls itself disposable, and stays for the test to look at.
type disposable struct{ url string }

func (p disposable) Start(context.Context) (Access, error) {
	const kubeconfig = `{apiVersion: v1, kind: Config, current-context: c, contexts: [{name: c, context: {cluster: c}}], clusters: [{name: c, cluster: {server: %q}}]}`
	return Access{Kubeconfig: fmt.Appendf(nil, kubeconfig, p.url), Disposable: true, Host: Loopback}, nil
}

func (disposable) Stop() error { return nil }

func TestStopSkipsCleanupOnADisposableServer(t *testing.T) {
	api, err := apiserver.New(apiserver.Options{})
	if err != nil {
		t.Fatal(err)
	}
	listener := httptest.NewServer(api)
	defer listener.Close()
	defer api.Close()
	b := New("disposable", backend.Traits{}, disposable{listener.URL})
	if err := b.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	untouchedBy := func(end func(backend.World) error) bool {
		world, err := b.Open(t.Context(), backend.Setup{})
		if err != nil {
			t.Fatal(err)
		}
		if err := end(world); err != nil {
			t.Fatal(err)
		}
		namespace, _ := (&kube.Client{Transport: api}).Get(t.Context(), namespaces, "", world.Namespace())
		return namespace != nil && namespace.GetDeletionTimestamp() == nil
	}
	if untouchedBy(func(world backend.World) error { return world.Close(t.Context()) }) {
		t.Error("Close left the run's namespace for the next run to see")
	}
	if !untouchedBy(func(backend.World) error { return b.Stop() }) {
		t.Error("Stop deleted the run's namespace")
	}
}
