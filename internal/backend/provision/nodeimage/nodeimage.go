// Package nodeimage builds a kind node image with no container registry, from Debian's packages,
// conda-forge's Kubernetes and Go modules.
package nodeimage

import (
	"context"
	"crypto/sha256"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/gofrs/flock"

	"github.com/rehearse/rehearse/internal/backend/provision/controlplane"
	"github.com/rehearse/rehearse/internal/base/cachedir"
	"github.com/rehearse/rehearse/internal/base/tool"
)

const (
	// Repository is the image's name without its tag.
	Repository = "rehearse-node"

	kubernetesVersion = "1.34.3"
	kindModule        = "sigs.k8s.io/kind@v0.33.0"
	debianRelease     = "bookworm"
	debianPackages    = "systemd,iptables,iproute2,conntrack,mount,procps,containerd,runc,containernetworking-plugins"
)

var (
	//go:embed setup.sh
	setupScript []byte
	//go:embed standin/main.go
	standinSource []byte
)

// tag changes with the recipe.
func tag() string {
	recipe := sha256.Sum256(fmt.Append(nil, kindModule, debianRelease, debianPackages, controlplane.Version, setupScript, standinSource))
	return fmt.Sprintf("v%s-%x", kubernetesVersion, recipe[:4])
}

// Ensure returns the name of the image once the container engine has it.
func Ensure(ctx context.Context, progress io.Writer) (string, error) {
	image := Repository + ":" + tag()
	isImported := func() bool {
		_, err := tool.Run(ctx, "docker", "image", "inspect", image)
		return err == nil
	}
	if isImported() {
		return image, nil
	}
	archive, err := Archive(ctx, progress)
	if err != nil {
		return "", err
	}
	// Another process may be importing it too.
	lock := flock.New(archive + ".lock")
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return "", err
	}
	defer func() { _ = lock.Close() }()
	if isImported() {
		return image, nil
	}
	defer tool.Announce(progress, "importing "+image)()
	_, err = tool.Run(ctx, "docker", "import",
		"--change", `ENTRYPOINT ["/usr/local/bin/boot"]`, "--change", "ENV container=docker",
		"--change", "ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin", archive, image)
	return image, err
}

// Archive returns the path of the image's file system, as a tar file. It needs no container engine.
func Archive(ctx context.Context, progress io.Writer) (string, error) {
	const file = "node.tar"
	dir, err := cachedir.Fill(ctx, "node-"+tag()+"-"+runtime.GOARCH, progress, func(dir string) error {
		return build(ctx, filepath.Join(dir, "work"), filepath.Join(dir, file), progress)
	})
	if err != nil {
		return "", fmt.Errorf("building a node image: %w", err)
	}
	return filepath.Join(dir, file), nil
}

func build(ctx context.Context, work, archive string, progress io.Writer) error {
	if runtime.GOOS != "linux" {
		return errors.New("that needs Linux; name a node image that the container engine has")
	}
	for _, program := range []string{"go", "mmdebstrap", "micromamba"} {
		if _, err := exec.LookPath(program); err != nil {
			return fmt.Errorf("%w; install it, or name a node image that the container engine has", err)
		}
	}
	etcd, err := controlplane.BuildEtcd(ctx, progress)
	if err != nil {
		return err
	}
	defer tool.Announce(progress, "building a node image, once; it takes a few minutes")()
	bin := filepath.Join(work, "stage", "bin")
	if err := errors.Join(
		os.MkdirAll(bin, 0o755),
		os.Link(etcd, filepath.Join(bin, "etcd")),
		os.WriteFile(filepath.Join(work, "stage", "setup.sh"), setupScript, 0o644),
		os.WriteFile(filepath.Join(work, "standin.go"), standinSource, 0o644),
	); err != nil {
		return err
	}
	run := func(name string, args ...string) (string, error) {
		command := tool.Command(ctx, name, args...)
		command.Dir = work
		command.Env = append(command.Environ(), "GOWORK=off", "GO111MODULE=on")
		return tool.Output(command)
	}
	for _, step := range []func(string, runner) error{stageKubernetes, stageKindFiles} {
		if err := step(work, run); err != nil {
			return err
		}
	}
	// A go.mod of its own keeps the build from finding one above the cache.
	if _, err := run("go", "mod", "init", "standin"); err != nil {
		return err
	}
	if _, err := run("go", "build", "-buildvcs=false", "-ldflags=-s -w", "-o", bin, "standin.go"); err != nil {
		return err
	}
	if _, err := run("mmdebstrap", "--variant=essential", "--include="+debianPackages,
		"--customize-hook=copy-in stage /", `--customize-hook=chroot "$1" sh /stage/setup.sh`, debianRelease, archive); err != nil {
		return err
	}
	return os.RemoveAll(work)
}

type runner func(name string, args ...string) (string, error)

func stageKubernetes(work string, run runner) error {
	prefix := filepath.Join(work, "conda")
	if _, err := run("micromamba", "create", "--yes", "--quiet", "--prefix", prefix, "--override-channels", "--channel", "conda-forge",
		"kubernetes-server="+kubernetesVersion, "kubernetes-client="+kubernetesVersion); err != nil {
		return err
	}
	for _, name := range []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler", "kube-proxy", "kubeadm", "kubectl", "kubelet"} {
		if err := os.Rename(filepath.Join(prefix, "bin", name), filepath.Join(work, "stage", "bin", name)); err != nil {
			return err
		}
	}
	return nil
}

func stageKindFiles(work string, run runner) error {
	output, err := run("go", "mod", "download", "-json", kindModule)
	if err != nil {
		return err
	}
	var module struct{ Dir string }
	if err := json.Unmarshal([]byte(output), &module); err != nil {
		return err
	}
	return os.CopyFS(filepath.Join(work, "stage", "kind"), os.DirFS(filepath.Join(module.Dir, "images", "base", "files")))
}
