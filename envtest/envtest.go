// Package envtest runs scenarios on a real kube-apiserver and etcd. Garbage collection, namespace
// deletion and workloads, which such a control plane lacks, come from the simulated cluster.
//
// The binaries are looked for in KUBEBUILDER_ASSETS and in the user's cache folder, then
// downloaded, and last built from Go modules. REHEARSE_NO_DOWNLOAD=1 skips the download.
package envtest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/provision/controlplane"
	"github.com/rehearse/rehearse/internal/backend/remote"
	"github.com/rehearse/rehearse/internal/base/proc"
	"github.com/rehearse/rehearse/internal/base/tool"
)

// Options configure the backend. The zero value works.
type Options struct {
	// Progress is told of slow work, such as a build. The default is standard error.
	Progress io.Writer
}

// Backend returns the backend called envtest. One control plane serves all its runs, in turn.
func Backend(options Options) backend.Backend {
	plane := &controlPlane{progress: cmp.Or[io.Writer](options.Progress, os.Stderr)}
	return remote.New("envtest", backend.Traits{Within: 10 * time.Second}, plane)
}

// startTimeout is generous, since a server that dies is noticed at once.
const startTimeout = 3 * time.Minute

type controlPlane struct {
	progress    io.Writer
	dir         string
	wrapper     *proc.Wrapper
	environment envtest.ControlPlane
}

func (p *controlPlane) Start(ctx context.Context) (remote.Access, error) {
	binaries, err := controlplane.Find(ctx, envtest.DefaultBinaryAssetsIndexURL, p.progress)
	if err != nil {
		return remote.Access{}, err
	}
	if p.dir, err = os.MkdirTemp("", "rehearse-envtest-"); err != nil {
		return remote.Access{}, err
	}
	if p.wrapper, err = proc.NewWrapper(p.dir); err != nil {
		return remote.Access{}, err
	}
	log, err := os.Create(filepath.Join(p.dir, "log"))
	if err != nil {
		return remote.Access{}, err
	}
	defer func() { _ = log.Close() }()
	if err := p.configure(binaries, log); err != nil {
		return remote.Access{}, err
	}

	defer context.AfterFunc(ctx, p.wrapper.Kill)()
	if err := p.environment.Start(); err != nil {
		if ctx.Err() != nil {
			return remote.Access{}, ctx.Err()
		}
		output, _ := os.ReadFile(log.Name())
		return remote.Access{}, fmt.Errorf("%w%s\ncheck that %s and %s run on this machine",
			err, tool.LastLines(string(output)), binaries.APIServer, binaries.Etcd)
	}
	admin, err := p.environment.AddUser(envtest.User{Name: "rehearse", Groups: []string{"system:masters"}}, &rest.Config{})
	if err != nil {
		return remote.Access{}, err
	}
	kubeconfig, err := admin.KubeConfig()
	return remote.Access{Kubeconfig: kubeconfig, Disposable: true, Host: remote.Loopback}, err
}

func (p *controlPlane) configure(binaries controlplane.Binaries, log *os.File) error {
	etcdPath, etcdErr := p.wrapper.Wrap(binaries.Etcd)
	apiServerPath, apiServerErr := p.wrapper.Wrap(binaries.APIServer)
	p.environment = envtest.ControlPlane{
		Etcd: &envtest.Etcd{
			Path: etcdPath, DataDir: filepath.Join(p.dir, "data"), Out: log, Err: log, StartTimeout: startTimeout,
		},
		APIServer: &envtest.APIServer{
			Path: apiServerPath, CertDir: p.dir, Out: log, Err: log, StartTimeout: startTimeout,
		},
	}
	// With no default route, as in a private network namespace, the server cannot guess an address,
	// and it refuses to publish a loopback one as an endpoint.
	p.environment.APIServer.Configure().
		Set("advertise-address", "127.0.0.1").
		Set("endpoint-reconciler-type", "none").
		Set("service-cluster-ip-range", "10.96.0.0/16")
	return errors.Join(etcdErr, apiServerErr)
}

func (p *controlPlane) Stop() error {
	if p.wrapper != nil {
		// Nothing here is worth a graceful shutdown. envtest then only waits for the processes, and
		// may complain that they are gone.
		p.wrapper.Kill()
		_ = p.environment.Stop()
	}
	return os.RemoveAll(p.dir)
}
