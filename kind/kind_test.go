//go:build kind

package kind_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/tool"
	"github.com/rehearse/rehearse/kind"
)

func rest(t *testing.T, r *remotetest.Run) {
	t.Helper()
	remotetest.Eventually(t, "no work is pending", func() bool {
		r.Must(r.Sync(t.Context()))
		return r.Pending() == ""
	})
}

func deploy(r *remotetest.Run, owner *kube.Object, image string) *kube.Object {
	return r.Create("deployment", fmt.Sprintf(`
metadata:
  name: web
  ownerReferences: [{apiVersion: %s, kind: %s, name: %s, uid: %s, blockOwnerDeletion: true}]
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {terminationGracePeriodSeconds: 1, containers: [{name: web, image: %q}]}`, owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID(), image))
}

func available(r *remotetest.Run) int64 {
	count, _, _ := unstructured.NestedInt64(r.Reported("Deployment")[0].Object, "status", "availableReplicas")
	return count
}

func nodesOf(t *testing.T, name string) string {
	t.Helper()
	containers, err := tool.Run(t.Context(), "docker", "ps", "--all", "--quiet", "--filter", "label=io.x-k8s.kind.cluster="+name)
	if err != nil {
		t.Fatal(err)
	}
	return containers
}

func TestBackend(t *testing.T) {
	kubeconfig := filepath.Join(t.TempDir(), "config")
	t.Setenv("KUBECONFIG", kubeconfig)
	name := fmt.Sprint("rehearse-test-", os.Getpid())
	b := kind.Backend(kind.Options{Name: name, LogDir: t.TempDir()})
	if err := b.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if err := b.Stop(); err != nil || nodesOf(t, name) != "" {
			t.Errorf("Stop left a node, or failed: %v", err)
		}
		if _, err := os.Stat(kubeconfig); !errors.Is(err, os.ErrNotExist) {
			t.Errorf("the user's kubeconfig was written: %v", err)
		}
	}()

	remotetest.Contract(t, b)

	t.Run("work is pending until pods run, and until they are collected", func(t *testing.T) {
		// A slow pull would outlast the wait for work that shows no progress, so it comes first.
		const image = "nginx:1.29-alpine"
		pull := remotetest.Open(t, b)
		deploy(pull, pull.Create("secret", `metadata: {name: owner}`), image)
		remotetest.Eventually(t, "the image is pulled", func() bool { return available(pull) == 2 })
		pull.End()

		r := remotetest.Open(t, b, remotetest.Widgets("size"))
		for _, cascade := range []metav1.DeletionPropagation{metav1.DeletePropagationForeground, metav1.DeletePropagationBackground} {
			widget := r.Create("widget", `metadata: {name: w}`)
			deploy(r, widget, image)
			if rest(t, r); available(r) != 2 {
				t.Fatalf("at rest with %d replicas available", available(r))
			}
			r.Delete(widget, cascade)
			rest(t, r)
			for _, kind := range []string{"Widget", "Deployment", "ReplicaSet", "Pod"} {
				if left := r.Reported(kind); len(left) > 0 {
					t.Fatalf("%s: at rest with %s left", cascade, kube.KeyOf(left[0]))
				}
			}
		}
	})

	t.Run("a rollout that cannot succeed is not waited for", func(t *testing.T) {
		r := remotetest.Open(t, b)
		deployment := deploy(r, r.Create("secret", `metadata: {name: owner}`), "Not An Image")
		if rest(t, r); available(r) != 0 {
			t.Error("a pod runs")
		}
		pods := r.Reported("Pod")
		r.End()
		if next := remotetest.Open(t, b); next.Exists(deployment) || next.Exists(pods[0]) {
			t.Error("the workload outlived its run")
		}
	})

	t.Run("the namespace controller is kept out of a namespace that will return", func(t *testing.T) {
		first := remotetest.Open(t, b)
		first.Create("namespace", `metadata: {name: returning}`)
		// Nothing takes off this finalizer of Kubernetes' own, so Close waits until the test does.
		held := first.Create("secret", `metadata: {name: held, namespace: returning, finalizers: [kubernetes.io/test]}`)
		closed := make(chan error)
		go func() { closed <- first.Close(t.Context()) }()
		kubectl := func(args ...string) string {
			output, err := tool.Run(t.Context(), "docker", append([]string{"exec", name + "-control-plane", "kubectl", "--kubeconfig=/etc/kubernetes/admin.conf"}, args...)...)
			first.Must(err)
			return output
		}
		var state string
		remotetest.Eventually(t, "the namespace terminates", func() bool {
			state = kubectl("get", "namespace/returning", "--output=jsonpath={.status.phase}{.spec.finalizers}")
			return strings.HasPrefix(state, "Terminating")
		})
		kubectl("patch", "--namespace=returning", "secret/"+held.GetName(), "--type=merge", `--patch={"metadata":{"finalizers":null}}`)
		if err := <-closed; err != nil || state != "Terminating" {
			t.Errorf("it was %s, and Close returned %v", state, err)
		}
	})

	t.Run("a named cluster is reused and left running", func(t *testing.T) {
		second := kind.Backend(kind.Options{Name: name})
		if err := second.Start(t.Context()); err != nil {
			t.Fatal(err)
		}
		r := remotetest.Open(t, second)
		secret := r.Create("secret", `metadata: {name: s}`)
		r.Must(second.Stop())
		if remotetest.Open(t, b).Exists(secret) {
			t.Error("Stop left the objects of an open run")
		}
	})

	t.Run("the node's logs can be saved", func(t *testing.T) {
		dir, err := b.(backend.LogSaver).SaveLogs()
		if err != nil {
			t.Fatal(err)
		}
		if log, err := os.ReadFile(filepath.Join(dir, name+"-control-plane", "kubelet.log")); !strings.Contains(string(log), "kubelet") {
			t.Errorf("no kubelet log: %v", err)
		}
	})
}

func TestAnInterruptedStartLeavesNoNode(t *testing.T) {
	name := fmt.Sprint("rehearse-interrupted-", os.Getpid())
	ctx, interrupt := context.WithCancel(t.Context())
	failure := make(chan error, 1)
	go func() { failure <- kind.Backend(kind.Options{Name: name}).Start(ctx) }()
	remotetest.Eventually(t, "there is a node", func() bool { return len(failure) > 0 || nodesOf(t, name) != "" })
	interrupt()
	if err := <-failure; !errors.Is(err, context.Canceled) || nodesOf(t, name) != "" {
		t.Errorf("Start returned %v, and left %q", err, nodesOf(t, name))
	}
}

func TestAKilledProcessLeavesNoNode(t *testing.T) {
	const variable = "CLUSTER_TO_START"
	if name := os.Getenv(variable); name != "" {
		t.Fatal(kind.Backend(kind.Options{Name: name}).Start(t.Context()))
	}
	name := fmt.Sprint("rehearse-killed-", os.Getpid())
	process := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	process.Env = append(process.Environ(), variable+"="+name, "TMPDIR="+t.TempDir())
	if err := process.Start(); err != nil {
		t.Fatal(err)
	}
	remotetest.Eventually(t, "there is a node", func() bool { return nodesOf(t, name) != "" })
	_, _ = process.Process.Kill(), process.Wait()
	remotetest.Eventually(t, "the node is gone", func() bool { return nodesOf(t, name) == "" })
}

func TestStartFailures(t *testing.T) {
	t.Setenv("REHEARSE_NO_DOWNLOAD", "1")
	if err := kind.Backend(kind.Options{Image: "no-such-node:1"}).Start(t.Context()); err == nil || !strings.Contains(err.Error(), "no image no-such-node:1") {
		t.Errorf("a missing image: %v", err)
	}
	t.Setenv("DOCKER_HOST", "unix://"+filepath.Join(t.TempDir(), "none.sock"))
	if err := kind.Backend(kind.Options{}).Start(t.Context()); err == nil || !strings.Contains(err.Error(), "needs a Docker engine") {
		t.Errorf("no engine: %v", err)
	}
}
