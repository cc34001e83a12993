// Package deployed runs a controller from its image and manifests, as pods inside the cluster. The
// pods find the tap where they expect the API server, so every check and fault applies to them.
package deployed

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/apimachinery/pkg/util/rand"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/launch/console"
	"github.com/rehearse/rehearse/internal/launch/loopback"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Launcher deploys a controller in worlds that have nodes.
type Launcher struct {
	// Launcher prepares the controller, and launches it in other worlds.
	operator.Launcher
	Operator *operator.Operator
	// Image must be in the local container engine. It replaces that of the manifests.
	Image string
	// WebhookPort is zero to take the port from the manifests.
	WebhookPort int
}

// Launch implements operator.Launcher.
func (l *Launcher) Launch(ctx context.Context, wiring operator.Wiring) (operator.Instance, error) {
	nodes, hasNodes := wiring.World.(backend.Nodes)
	if !hasNodes {
		return l.Launcher.Launch(ctx, wiring)
	}
	if wiring.Replica > 0 {
		return nil, errors.New("a controller that runs as a pod has one replica: leave `replicas` out, or `image`")
	}
	workload, err := findWorkload(l.Operator.Manifests, l.Image)
	if err != nil {
		return nil, err
	}
	address, err := nodes.HostAddress()
	if err == nil {
		err = nodes.LoadImage(ctx, l.Image)
	}
	if err != nil {
		return nil, err
	}

	wiring.API = impersonating{next: wiring.API, user: "system:serviceaccount:" + wiring.Namespace + ":" + workload.serviceAccount()}
	// Each instance has new ports, so pods that are slow to die reach nothing.
	server, err := loopback.Serve(wiring, loopback.Options{Address: address})
	if err != nil {
		return nil, err
	}
	launched := &instance{
		Launcher: l, wiring: wiring, workload: workload, server: server, id: rand.String(8),
		client: &kube.Client{Transport: wiring.World.Transport(), Manager: "rehearse"},
		output: &console.Output{Log: wiring.Log, Mark: wiring.Mark, Secret: server.Token},
		done:   make(chan struct{}),
	}
	if err := launched.start(ctx); err != nil {
		launched.Kill()
		return nil, err
	}
	return launched, nil
}

// impersonating has the real server judge each request as the controller's ServiceAccount.
type impersonating struct {
	next http.RoundTripper
	user string
}

func (i impersonating) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	request.Header.Set("Impersonate-User", i.user)
	return i.next.RoundTrip(request)
}
