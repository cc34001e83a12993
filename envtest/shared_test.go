//go:build envtest

package envtest

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/remote"
	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// kubeconfigFile is the cluster backend's Provider for a server with no garbage collector to wait for.
type kubeconfigFile string

func (path kubeconfigFile) Start(context.Context) (remote.Access, error) {
	kubeconfig, err := os.ReadFile(string(path))
	return remote.Access{Kubeconfig: kubeconfig, Host: remote.Loopback}, err
}

func (kubeconfigFile) Stop() error { return nil }

func shared(path string) backend.Backend {
	return remote.New("shared", backend.Traits{}, kubeconfigFile(path))
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// TestSharedServer tries what the cluster backend promises about a server that others use too.
func TestSharedServer(t *testing.T) {
	plane := &controlPlane{progress: os.Stderr}
	t.Cleanup(func() { _ = plane.Stop() })
	kubeconfig := must(plane.Start(t.Context())).Kubeconfig
	path := filepath.Join(t.TempDir(), "config")
	if err := os.WriteFile(path, kubeconfig, 0o600); err != nil {
		t.Fatal(err)
	}
	config := must(clientcmd.RESTConfigFromKubeConfig(kubeconfig))
	config.QPS = -1
	core, crds := kubernetes.NewForConfigOrDie(config).CoreV1(), clientset.NewForConfigOrDie(config).ApiextensionsV1().CustomResourceDefinitions()
	isClean := func() bool {
		for _, namespace := range must(core.Namespaces().List(t.Context(), metav1.ListOptions{})).Items {
			if strings.HasPrefix(namespace.Name, "rehearse-") {
				return false
			}
		}
		return len(must(crds.List(t.Context(), metav1.ListOptions{})).Items) == 0
	}

	t.Run("a named context keeps the contract", func(t *testing.T) {
		remotetest.Contract(t, start(t, remote.Cluster(path, must(clientcmd.Load(kubeconfig)).CurrentContext)))
		if !bytes.Equal(must(os.ReadFile(path)), kubeconfig) {
			t.Error("the kubeconfig was written")
		}
	})

	t.Run("Sync sees what others write", func(t *testing.T) {
		r := remotetest.Open(t, start(t, shared(path)))
		secret := r.Create("secret", `metadata: {name: s}`)
		for i := range 10 {
			must(core.Secrets(r.Namespace()).Patch(t.Context(), "s", types.MergePatchType, fmt.Appendf(nil, `{"stringData":{"n":"%d"}}`, i), metav1.PatchOptions{}))
			if got := r.Events(secret); len(got) != i+2 {
				t.Fatalf("after %d patches: %v", i+1, got)
			}
		}
	})

	t.Run("Stop removes the CRDs that it installed", func(t *testing.T) {
		b := start(t, shared(path))
		remotetest.Open(t, b, remotetest.Widgets("size")).Create("widget", `metadata: {name: w}`)
		if err := b.Stop(); err != nil || !isClean() {
			t.Errorf("something stays; error: %v", err)
		}
	})

	t.Run("a crash leaves nothing", func(t *testing.T) {
		crash(t, path)
		remotetest.Eventually(t, "the server is clean", isClean)
	})

	t.Run("another's CRD is used, and never changed", func(t *testing.T) {
		theirs := must(crds.Create(t.Context(), remotetest.Widgets("color"), metav1.CreateOptions{}))
		b := start(t, shared(path))
		_, err := b.Open(t.Context(), backend.Setup{CRDs: []*apiextensionsv1.CustomResourceDefinition{remotetest.Widgets("size")}})
		if err == nil || !strings.Contains(err.Error(), "will not replace") {
			t.Fatalf("a different definition: %v", err)
		}
		r := remotetest.Open(t, b, remotetest.Widgets("color"))
		_, err = r.Client.Patch(t.Context(), r.Resource("crd"), "", theirs.Name, kube.Patch{Type: types.MergePatchType, Body: []byte(`{"spec":{"names":{"shortNames":["w"]}}}`)})
		if deletion := r.Client.Delete(t.Context(), r.Resource("crd"), "", theirs.Name, metav1.DeleteOptions{}); !apierrors.IsForbidden(err) || !apierrors.IsForbidden(deletion) {
			t.Errorf("a patch: %v; a delete: %v", err, deletion)
		}
		r.Must(b.Stop())
		if now := must(crds.Get(t.Context(), theirs.Name, metav1.GetOptions{})); now.UID != theirs.UID || now.Generation != 1 {
			t.Error("the CRD was changed")
		}
	})
}

func TestACrashLeavesNoServer(t *testing.T) {
	scratch := t.TempDir()
	t.Setenv("TMPDIR", scratch)
	crash(t, "envtest")
	remotetest.Eventually(t, "the servers and their files are gone", func() bool {
		processes := must(exec.Command("ps", "-e", "-ww", "-o", "args").Output())
		return !bytes.Contains(processes, []byte(scratch)) && len(must(os.ReadDir(scratch))) == 0
	})
}

const crashVariable = "CRASH_ON"

// crash runs a process that panics in the middle of a run, on envtest or on a kubeconfig.
func crash(t *testing.T, server string) {
	t.Helper()
	process := exec.Command(os.Args[0], "-test.run=^TestBackend$")
	process.Env = append(process.Environ(), crashVariable+"="+server)
	if output, _ := process.CombinedOutput(); !bytes.Contains(output, []byte("panic: in the middle of a run")) {
		t.Fatalf("it did not get that far:\n%s", output)
	}
}

func crashIfAsked(t *testing.T) {
	b := Backend(Options{})
	if server := os.Getenv(crashVariable); server == "" {
		return
	} else if server != "envtest" {
		b = shared(server)
	}
	remotetest.Open(t, start(t, b), remotetest.Widgets("size")).Create("widget", `metadata: {name: w, finalizers: [example.com/hold]}`)
	go panic("in the middle of a run")
	select {}
}
