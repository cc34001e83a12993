package fakes

import (
	"context"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/backend/simulator"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Options configure a Cluster.
type Options struct {
	// CRDs are manifest files, or folders of them. A path that holds no CRD is an error.
	CRDs []string
	// Workloads makes Deployments, StatefulSets, DaemonSets and Jobs get pods that become ready,
	// as in a scenario. Without it the cluster only finishes deletions, and writes no status.
	Workloads bool
}

// Cluster is an in-memory API server with a garbage collector and a namespace controller. It is
// safe for concurrent use, and works inside a testing/synctest bubble.
type Cluster struct {
	server    *apiserver.Server
	simulator *simulator.Simulator

	// mu makes a request and all that follows from it one step. Nothing blocks while it is held.
	mu sync.Mutex
	// namespaces holds the name of each namespace that was ever written to.
	namespaces map[string]bool
	// timer wakes the simulator when it next has work.
	timer  *time.Timer
	closed bool
}

// NewCluster returns a cluster that holds only the system namespaces and the given CRDs.
func NewCluster(options Options) (*Cluster, error) {
	var shipped operator.Operator
	if err := (operator.Files{CRDs: options.CRDs}).ReadInto(&shipped, apiserver.Catalog); err != nil {
		return nil, err
	}
	c := &Cluster{namespaces: map[string]bool{}}
	server, err := apiserver.New(apiserver.Options{CRDs: shipped.CRDs, OnChange: c.observe})
	if err != nil {
		return nil, err
	}
	c.server = server
	c.simulator = simulator.New(&kube.Client{Transport: server, Manager: simulator.Manager}, server.Catalog, simulator.Options{DeletionsOnly: !options.Workloads})
	if options.Workloads {
		if err := c.simulator.ObserveNamespaces(context.Background()); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// Config returns a configuration that reaches the cluster with every right and no rate limit.
func (c *Cluster) Config() *rest.Config {
	return &rest.Config{Host: "http://" + kube.Host, Transport: transport{c}, QPS: -1}
}

// Close ends the open watches, stops the cluster's timers, and fails every later request.
func (c *Cluster) Close() {
	c.server.Close()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	c.setTimer()
}

// settle lets the simulator do all that is due. The caller holds mu.
func (c *Cluster) settle(ctx context.Context) error {
	defer c.setTimer()
	c.simulator.Wake(true)
	return c.simulator.Settle(ctx)
}

func (c *Cluster) setTimer() {
	if c.timer != nil {
		c.timer.Stop()
		c.timer = nil
	}
	if next, found := c.simulator.NextWake(true); found && !c.closed {
		c.timer = time.AfterFunc(time.Until(next), func() {
			c.mu.Lock()
			defer c.mu.Unlock()
			// The simulator fails only on a closed server.
			_ = c.settle(context.Background())
		})
	}
}

func (c *Cluster) observe(change kube.Change) {
	if change.Object.GroupVersionKind().GroupKind() == (schema.GroupKind{Kind: "Namespace"}) {
		c.namespaces[change.Object.GetName()] = true
	}
	c.simulator.Observe(change)
}

type transport struct{ cluster *Cluster }

// RoundTrip settles the cluster before the request too, since adding a fixture does not: they
// may arrive in any order, and a dependent must not be collected while its owner is still to come.
func (t transport) RoundTrip(request *http.Request) (*http.Response, error) {
	t.cluster.mu.Lock()
	defer t.cluster.mu.Unlock()
	ctx := context.WithoutCancel(request.Context())
	// The simulator fails only on a closed server, which the request itself then reports.
	_ = t.cluster.settle(ctx)
	response, err := t.cluster.server.RoundTrip(request)
	_ = t.cluster.settle(ctx)
	return response, err
}
