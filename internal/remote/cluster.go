package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/suggest"
)

// ClusterTraits are those of a whole cluster, with its controllers and nodes.
var ClusterTraits = backend.Traits{RealControllers: true, Within: time.Minute}

// Cluster returns the backend called cluster, which runs on one context of a kubeconfig. Both must
// be named: the current context is never taken.
func Cluster(kubeconfig, context string) backend.Backend {
	return New("cluster", ClusterTraits, namedCluster{kubeconfig: kubeconfig, context: context})
}

type namedCluster struct{ kubeconfig, context string }

func (c namedCluster) Start(ctx context.Context) (Access, error) {
	if c.kubeconfig == "" || c.context == "" {
		return Access{}, errors.New("name both a kubeconfig and a context; the current context is never taken")
	}
	file, err := clientcmd.LoadFromFile(c.kubeconfig)
	if err != nil {
		return Access{}, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	if file.Contexts[c.context] == nil {
		names := slices.Sorted(maps.Keys(file.Contexts))
		return Access{}, fmt.Errorf("%s has no context %q%s", c.kubeconfig, c.context, suggest.Hint(c.context, names))
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return Access{}, err
	}
	// With no ConfigAccess, refreshed credentials are not written back to the file.
	config, err := clientcmd.NewNonInteractiveClientConfig(*file, c.context, &clientcmd.ConfigOverrides{}, nil).ClientConfig()
	if err != nil {
		return Access{}, fmt.Errorf("%s: context %q: %w", c.kubeconfig, c.context, err)
	}
	return Access{Config: config, Host: hostFacing(ctx, config)}, nil
}

func (namedCluster) Stop() error { return nil }

// hostFacing returns this machine's address on the route to a server. It sends no packet there.
func hostFacing(ctx context.Context, config *rest.Config) Host {
	server, _, err := rest.DefaultServerUrlFor(config)
	if err != nil {
		return Loopback
	}
	route, err := (&net.Dialer{}).DialContext(ctx, "udp", net.JoinHostPort(server.Hostname(), "443"))
	if err != nil {
		return Loopback
	}
	defer func() { _ = route.Close() }()
	address, _, _ := net.SplitHostPort(route.LocalAddr().String())
	return Host{Listen: address, Name: address}
}
