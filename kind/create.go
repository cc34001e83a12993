package kind

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/kind/pkg/apis/config/v1alpha4"
	"sigs.k8s.io/kind/pkg/cluster"
	"sigs.k8s.io/kind/pkg/cluster/nodes"
	kindexec "sigs.k8s.io/kind/pkg/exec"

	"github.com/rehearse/rehearse/internal/backend/provision/nodeimage"
	"github.com/rehearse/rehearse/internal/base/proc"
	"github.com/rehearse/rehearse/internal/base/tool"
)

// leftovers are what this process would leave if it died now.
type leftovers struct{ Cluster, TempDir string }

var crashCleanup = proc.RegisterCleanup("kind", func(ctx context.Context, left leftovers) error {
	_ = deleteNodes(ctx, left.Cluster)
	// A "docker run" that outlived its parent may still be making the node.
	time.Sleep(5 * time.Second)
	return errors.Join(deleteNodes(ctx, left.Cluster), os.RemoveAll(left.TempDir))
})

// With one node there is nobody to elect, and a busy machine would lose the lease. Kubernetes 1.36
// brought v1beta4 to kind. A recent kubelet refuses a machine with cgroup v1 unless it is told not to.
var kubeadmPatches = []string{`
apiVersion: kubeadm.k8s.io/v1beta3
kind: ClusterConfiguration
controllerManager:
  extraArgs: {leader-elect: "false", kube-api-qps: "500", kube-api-burst: "1000", node-monitor-grace-period: 10m}
scheduler:
  extraArgs: {leader-elect: "false"}
`, `
apiVersion: kubeadm.k8s.io/v1beta4
kind: ClusterConfiguration
controllerManager:
  extraArgs:
  - {name: leader-elect, value: "false"}
  - {name: kube-api-qps, value: "500"}
  - {name: kube-api-burst, value: "1000"}
  - {name: node-monitor-grace-period, value: 10m}
  - {name: enable-hostpath-provisioner, value: "true"}
scheduler:
  extraArgs:
  - {name: leader-elect, value: "false"}
`, `
kind: KubeletConfiguration
registryPullQPS: 0
serializeImagePulls: false
failCgroupV1: false
`}

// Our own image has no DNS server, and brings its own network and kube-proxy.
const ownImagePatch = `
kind: InitConfiguration
skipPhases: [preflight, addon/coredns, addon/kube-proxy]
`

func clusterConfig(image string) *v1alpha4.Cluster {
	config := &v1alpha4.Cluster{
		Nodes:                []v1alpha4.Node{{Role: v1alpha4.ControlPlaneRole, Image: image}},
		KubeadmConfigPatches: slices.Clone(kubeadmPatches),
	}
	if strings.HasPrefix(image, nodeimage.Repository+":") {
		config.Networking.DisableDefaultCNI = true
		config.KubeadmConfigPatches = append(config.KubeadmConfigPatches, ownImagePatch)
	}
	return config
}

func (c *dockerCluster) create(ctx context.Context, image string) error {
	// kind always writes a kubeconfig, and by default to the user's.
	scratch, err := os.MkdirTemp("", "rehearse-kind-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if c.watchdog, err = crashCleanup.Start(leftovers{Cluster: c.Name, TempDir: scratch}); err != nil {
		return err
	}

	defer tool.Announce(c.Progress, fmt.Sprintf("creating cluster %s from %s", c.Name, image))()
	created := make(chan error, 1)
	go func() {
		created <- c.kind.Create(c.Name, cluster.CreateWithV1Alpha4Config(clusterConfig(image)),
			cluster.CreateWithKubeconfigPath(filepath.Join(scratch, "kubeconfig")), cluster.CreateWithRetain(true))
	}()
	select {
	case err := <-created:
		return explain(err)
	case <-ctx.Done():
	}
	// kind takes no context, but gives up when its node is gone. The node may not exist yet.
	for {
		_ = deleteNodes(context.WithoutCancel(ctx), c.Name)
		select {
		case <-created: //nolint:errcheck // it failed because its node was deleted
			return ctx.Err()
		case <-time.After(500 * time.Millisecond):
		}
	}
}

// deleteNodes replaces kind's Delete, which edits a kubeconfig. It tries until none is listed,
// since the engine may list a container that it is still making and cannot remove yet.
func deleteNodes(ctx context.Context, clusterName string) error {
	var refusal error
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, 2*time.Minute, true, func(ctx context.Context) (bool, error) {
		containers, err := tool.Run(ctx, "docker", "ps", "--all", "--quiet", "--filter", "label=io.x-k8s.kind.cluster="+clusterName)
		if err != nil || containers == "" {
			return true, err
		}
		_, refusal = tool.Run(ctx, "docker", append([]string{"rm", "--force", "--volumes"}, strings.Fields(containers)...)...)
		return false, nil
	})
	if err != nil {
		return fmt.Errorf("deleting cluster %s: %w", clusterName, errors.Join(err, refusal))
	}
	return nil
}

// awaitReady waits until pods can run and reach Services, which kind does not promise.
func awaitReady(ctx context.Context, config *rest.Config, clusterNodes []nodes.Node) error {
	client, err := corev1client.NewForConfig(config)
	if err != nil {
		return err
	}
	check := func(ctx context.Context) error {
		for _, clusterNode := range clusterNodes {
			node, err := client.Nodes().Get(ctx, clusterNode.String(), metav1.GetOptions{})
			if err != nil {
				return err
			}
			if slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return strings.HasPrefix(taint.Key, "node.kubernetes.io/") }) {
				return fmt.Errorf("node %s is not ready: %v", node.Name, node.Spec.Taints)
			}
		}
		if _, err := client.ServiceAccounts(metav1.NamespaceDefault).Get(ctx, "default", metav1.GetOptions{}); err != nil {
			return err
		}
		const askKubeProxy = `exec 3<>/dev/tcp/127.0.0.1/10256 && printf 'GET /healthz HTTP/1.0\r\n\r\n' >&3 && grep -q '200 OK' <&3`
		if err := clusterNodes[0].CommandContext(ctx, "bash", "-c", askKubeProxy).Run(); err != nil {
			return errors.New("kube-proxy is not healthy")
		}
		return nil
	}
	var lastFailure error
	if err := wait.PollUntilContextTimeout(ctx, 250*time.Millisecond, 4*time.Minute, true, func(ctx context.Context) (bool, error) {
		err := check(ctx)
		if ctx.Err() == nil {
			lastFailure = err
		}
		return err == nil, nil
	}); err != nil {
		return errors.Join(fmt.Errorf("the cluster did not become ready: %w", err), lastFailure)
	}
	return nil
}

// explain adds the output of the command that made kind fail.
func explain(err error) error {
	if failed := kindexec.RunErrorForError(err); failed != nil {
		return fmt.Errorf("%w%s", err, tool.LastLines(string(failed.Output)))
	}
	return err
}
