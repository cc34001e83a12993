package kind

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"sync"

	"sigs.k8s.io/kind/pkg/apis/config/defaults"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	"sigs.k8s.io/kind/pkg/cluster/nodeutils"

	"github.com/rehearse/rehearse/internal/backend/provision/nodeimage"
	"github.com/rehearse/rehearse/internal/backend/remote"
	"github.com/rehearse/rehearse/internal/base/cachedir"
	"github.com/rehearse/rehearse/internal/base/tool"
)

// chooseImage returns a node image that the engine has: the named one, kindest/node, or our own.
func chooseImage(ctx context.Context, named string, progress io.Writer) (string, error) {
	if named != "" {
		return named, obtain(ctx, named, progress)
	}
	err := obtain(ctx, defaults.Image, progress)
	if err == nil || ctx.Err() != nil {
		return defaults.Image, ctx.Err()
	}
	if cachedir.MayDownload() {
		_, _ = fmt.Fprintln(progress, err)
	}
	return nodeimage.Ensure(ctx, progress)
}

func obtain(ctx context.Context, image string, progress io.Writer) error {
	if _, err := imageID(ctx, image); err == nil {
		return nil
	}
	if !cachedir.MayDownload() {
		return fmt.Errorf("the Docker engine has no image %s, and %s forbids pulling it", image, cachedir.NoDownloadVariable)
	}
	defer tool.Announce(progress, "pulling "+image)()
	_, err := tool.Run(ctx, "docker", "pull", "--quiet", "--", image)
	return err
}

func imageID(ctx context.Context, image string) (string, error) {
	return tool.Run(ctx, "docker", "image", "inspect", "--format", "{{.Id}}", "--", image)
}

// hostSeenFrom returns this machine's address on the node's bridge. An engine in a virtual machine
// has the bridge there, and offers a name for our loopback instead.
func hostSeenFrom(ctx context.Context, node nodes.Node) (remote.Host, error) {
	gateways, err := tool.Run(ctx, "docker", "inspect", "--format", "{{range .NetworkSettings.Networks}}{{.Gateway}} {{end}}", node.String())
	if err != nil {
		return remote.Host{}, err
	}
	for gateway := range strings.FieldsSeq(gateways) {
		if listener, err := net.Listen("tcp", net.JoinHostPort(gateway, "0")); err == nil {
			return remote.Host{Listen: gateway, Name: gateway}, listener.Close()
		}
	}
	return remote.Host{Listen: remote.Loopback.Listen, Name: "host.docker.internal"}, nil
}

// imageLoader copies images from the engine to the nodes.
type imageLoader struct {
	nodes []nodes.Node
	mutex sync.Mutex
	// loaded has the ID of each image, by name, that the nodes have.
	loaded map[string]string
}

func newImageLoader(clusterNodes []nodes.Node) *imageLoader {
	return &imageLoader{nodes: clusterNodes, loaded: map[string]string{}}
}

func (l *imageLoader) load(ctx context.Context, image string) error {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	id, err := imageID(ctx, image)
	if err != nil {
		return fmt.Errorf("%w\nbuild or pull %s first", err, image)
	}
	if l.loaded[image] == id {
		return nil
	}
	for _, node := range l.nodes {
		save := tool.Command(ctx, "docker", "save", "--", image)
		archive, err := save.StdoutPipe()
		if err != nil {
			return err
		}
		if err := save.Start(); err != nil {
			return err
		}
		err = explain(nodeutils.LoadImageArchive(node, archive))
		_ = archive.Close()
		if err := errors.Join(err, save.Wait()); err != nil {
			return fmt.Errorf("loading %s: %w", image, err)
		}
	}
	l.loaded[image] = id
	return nil
}
