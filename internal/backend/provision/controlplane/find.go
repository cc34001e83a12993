// Package controlplane finds, downloads or builds the kube-apiserver and etcd binaries.
package controlplane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	"github.com/rehearse/rehearse/internal/base/cachedir"
)

// Version is the Kubernetes release that module.mod builds. A download has the same minor version.
const Version = "v1.37.2"

const assetsVariable = "KUBEBUILDER_ASSETS"

// Binaries are the paths of a control plane's programs.
type Binaries struct {
	APIServer, Etcd string
}

// Find tries KUBEBUILDER_ASSETS, the cache, the releases that indexURL lists, and last a build
// from Go modules.
func Find(ctx context.Context, indexURL string, progress io.Writer) (Binaries, error) {
	if dir := os.Getenv(assetsVariable); dir != "" {
		binaries, err := inFolder(dir)
		if err != nil {
			return Binaries{}, fmt.Errorf("%s: %w; correct it, or unset it to let Rehearse find the binaries", assetsVariable, err)
		}
		return binaries, nil
	}
	downloaded, isDownloaded, err := cachedir.Find(entry("envtest"))
	if err != nil {
		return Binaries{}, err
	}
	if isDownloaded {
		return inFolder(downloaded)
	}
	if _, isBuilt, _ := cachedir.Find(entry(apiServer.name)); !isBuilt && cachedir.MayDownload() {
		dir, err := cachedir.Fill(ctx, entry("envtest"), progress, func(dir string) error {
			return download(ctx, indexURL, dir, progress)
		})
		if err == nil {
			return inFolder(dir)
		}
		if ctx.Err() != nil {
			return Binaries{}, ctx.Err()
		}
		_, _ = fmt.Fprintf(progress, "the download failed: %v\n", err)
	}

	var binaries Binaries
	if binaries.Etcd, err = BuildEtcd(ctx, progress); err == nil {
		binaries.APIServer, err = apiServer.build(ctx, progress)
	}
	if err != nil {
		return Binaries{}, fmt.Errorf("%w\nset %s to a folder with kube-apiserver and etcd, or install Go so that they can be built", err, assetsVariable)
	}
	return binaries, nil
}

func entry(name string) string {
	return fmt.Sprintf("%s-%s-%s-%s", name, Version, runtime.GOOS, runtime.GOARCH)
}

func inFolder(dir string) (Binaries, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return Binaries{}, err
	}
	apiServerPath, apiServerErr := exec.LookPath(filepath.Join(dir, apiServer.name))
	etcdPath, etcdErr := exec.LookPath(filepath.Join(dir, etcd.name))
	return Binaries{APIServer: apiServerPath, Etcd: etcdPath}, errors.Join(apiServerErr, etcdErr)
}
