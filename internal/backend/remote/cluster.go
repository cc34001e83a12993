package remote

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/url"
	"slices"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/suggest"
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
	if named := file.Contexts[c.context]; named == nil {
		names := slices.Sorted(maps.Keys(file.Contexts))
		return Access{}, fmt.Errorf("%s has no context %q%s", c.kubeconfig, c.context, suggest.Hint(c.context, names))
	} else if named.Cluster == "" {
		return Access{}, fmt.Errorf("%s: context %q names no cluster", c.kubeconfig, c.context)
	}
	if err := clientcmd.ResolveLocalPaths(file); err != nil {
		return Access{}, err
	}
	file.CurrentContext = c.context
	if err := clientcmdapi.MinifyConfig(file); err != nil {
		return Access{}, fmt.Errorf("%s: context %q: %w", c.kubeconfig, c.context, err)
	}
	// From a copy in memory, refreshed credentials are not written back to the file.
	kubeconfig, err := clientcmd.Write(*file)
	return Access{Kubeconfig: kubeconfig, Host: hostFacing(ctx, file.Clusters[file.Contexts[c.context].Cluster].Server)}, err
}

func (namedCluster) Stop() error { return nil }

// hostFacing returns this machine's address on the route to a server. It sends no packet there.
func hostFacing(ctx context.Context, serverURL string) Host {
	server, err := url.Parse(serverURL)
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
