// Package kind runs scenarios on a Kubernetes cluster in Docker, with its real garbage collector
// and real pods.
//
// The node image is kindest/node. Where that cannot be pulled, or with REHEARSE_NO_DOWNLOAD=1, an
// image is built from packages and cached.
package kind

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"k8s.io/apimachinery/pkg/util/rand"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/kind/pkg/cluster"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/remote"
	"github.com/rehearse/rehearse/internal/base/proc"
	"github.com/rehearse/rehearse/internal/base/tool"
)

// Options configure the backend. The zero value makes a cluster, and deletes it at the end.
type Options struct {
	// Image is the node image of a new cluster.
	Image string
	// Name names the cluster. One that exists is reused, and never deleted.
	Name string
	// Keep leaves a new cluster running.
	Keep bool
	// LogDir is where the node's logs go after a failure. The default is a new temporary folder.
	LogDir string
	// Progress is told of slow work, such as a build. The default is standard error.
	Progress io.Writer
}

// Backend returns the backend called kind. One cluster serves all its runs, in turn.
func Backend(options Options) backend.Backend {
	options.Progress = cmp.Or[io.Writer](options.Progress, os.Stderr)
	options.Name = cmp.Or(options.Name, "rehearse-"+rand.String(6))
	c := &dockerCluster{Options: options, kind: cluster.NewProvider(cluster.ProviderWithDocker())}
	return withLogs{Backend: remote.New("kind", remote.ClusterTraits, c), cluster: c}
}

type withLogs struct {
	backend.Backend
	cluster *dockerCluster
}

func (b withLogs) SaveLogs() (string, error) { return b.cluster.saveLogs() }

type dockerCluster struct {
	Options
	kind *cluster.Provider
	// watchdog is set while there is a cluster that is ours to delete.
	watchdog *proc.Watchdog[leftovers]
}

func (c *dockerCluster) Start(ctx context.Context) (remote.Access, error) {
	if _, err := tool.Run(ctx, "docker", "version", "--format", "{{.Server.Version}}"); err != nil {
		return remote.Access{}, fmt.Errorf("%w\nkind needs a Docker engine: install and start one, or point DOCKER_HOST at one", err)
	}
	existing, err := c.kind.List()
	if err != nil {
		return remote.Access{}, explain(err)
	}
	reused := slices.Contains(existing, c.Name)
	if !reused {
		image, err := chooseImage(ctx, c.Image, c.Progress)
		if err != nil {
			return remote.Access{}, err
		}
		if err := c.create(ctx, image); err != nil {
			return remote.Access{}, c.withSavedLogs(ctx, err)
		}
	}
	access, err := c.access(ctx)
	if err != nil {
		return remote.Access{}, c.withSavedLogs(ctx, err)
	}
	access.Disposable = !reused && !c.Keep
	if !reused && c.Keep {
		c.watchdog.Stop()
		c.watchdog = nil
		_, _ = fmt.Fprintf(c.Progress, "cluster %[1]s will be kept; delete it with: kind delete cluster --name %[1]s\n", c.Name)
	}
	return access, nil
}

func (c *dockerCluster) access(ctx context.Context) (remote.Access, error) {
	kubeconfig, err := c.kind.KubeConfig(c.Name, false)
	if err != nil {
		return remote.Access{}, explain(err)
	}
	config, err := clientcmd.RESTConfigFromKubeConfig([]byte(kubeconfig))
	if err != nil {
		return remote.Access{}, err
	}
	nodes, err := c.kind.ListInternalNodes(c.Name)
	if err != nil {
		return remote.Access{}, explain(err)
	}
	if err := awaitReady(ctx, config, nodes); err != nil {
		return remote.Access{}, err
	}
	host, err := hostSeenFrom(ctx, nodes[0])
	return remote.Access{Kubeconfig: []byte(kubeconfig), Host: host, LoadImage: newImageLoader(nodes).load}, err
}

func (c *dockerCluster) Stop() error {
	if c.watchdog == nil {
		return nil
	}
	defer func() { c.watchdog = nil }()
	defer c.watchdog.Stop()
	return deleteNodes(context.Background(), c.Name)
}

func (c *dockerCluster) withSavedLogs(ctx context.Context, failure error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	dir, err := c.saveLogs()
	if err != nil {
		return failure
	}
	return fmt.Errorf("%w\nthe node's logs are in %s", failure, dir)
}

func (c *dockerCluster) saveLogs() (string, error) {
	if nodes, err := c.kind.ListNodes(c.Name); err != nil || len(nodes) == 0 {
		return "", errors.Join(fmt.Errorf("cluster %s has no node", c.Name), err)
	}
	dir := c.LogDir
	if dir == "" {
		var err error
		if dir, err = os.MkdirTemp("", c.Name+"-logs-"); err != nil {
			return "", err
		}
	}
	// On a broken node some of the collecting fails, and the rest is still worth having.
	err := c.kind.CollectLogs(c.Name, dir)
	if saved, _ := filepath.Glob(filepath.Join(dir, "*", "*.log")); len(saved) > 0 {
		err = nil
	}
	return dir, err
}
