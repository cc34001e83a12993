//go:build envtest

package scenarios_test

import (
	"context"
	"testing"
	"time"

	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	stock "sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/foo"
	foov1alpha1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	"github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned"
	"github.com/rehearse/rehearse/envtest"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/backend/provision/controlplane"
)

// timed runs a scenario, and returns how long it took unless it was skipped.
func timed(b *testing.B, runner *rehearse.Runner, scenario rehearse.Scenario) (spent time.Duration, ran bool) {
	began := time.Now()
	result := runner.Run(b.Context(), scenario)
	if result.Verdict != rehearse.Skip && result.Verdict != rehearse.Pass {
		b.Fatal(result.Report)
	}
	return time.Since(began), result.Verdict == rehearse.Pass
}

// running returns a runner whose backend has started and has its CRDs.
func running(b *testing.B, backend rehearse.Backend, path string) *rehearse.Runner {
	runner := open(b, rehearse.Suite{Paths: []string{path}, Backends: []rehearse.Backend{backend}})
	scenarios := runner.Scenarios()
	timed(b, runner, scenarios[0])
	timed(b, runner, scenarios[len(scenarios)-1])
	return runner
}

// BenchmarkFakeBesideEnvtest times the shipped scenarios that run on both, with every check on.
func BenchmarkFakeBesideEnvtest(b *testing.B) {
	fake, server := running(b, fakes.Backend(), "."), running(b, envtest.Backend(envtest.Options{}), ".")
	var onFake, onEnvtest time.Duration
	for b.Loop() {
		for i, scenario := range server.Scenarios() {
			if spent, ran := timed(b, server, scenario); ran {
				onEnvtest += spent
				spent, _ = timed(b, fake, fake.Scenarios()[i])
				onFake += spent
			}
		}
	}
	b.ReportMetric(onFake.Seconds()/float64(b.N), "s/fake")
	b.ReportMetric(onEnvtest.Seconds()/float64(b.N), "s/envtest")
	b.ReportMetric(onEnvtest.Seconds()/onFake.Seconds(), "times-faster")
}

// BenchmarkLifecycleOnEnvtest sets the Foo lifecycle scenario beside the same steps written by hand
// for stock envtest. Both control planes are running before the clock starts.
func BenchmarkLifecycleOnEnvtest(b *testing.B) {
	b.Run("rehearse", func(b *testing.B) {
		runner := running(b, envtest.Backend(envtest.Options{}), "foo/lifecycle.yaml")
		for b.Loop() {
			timed(b, runner, runner.Scenarios()[0])
		}
	})
	b.Run("by-hand", func(b *testing.B) {
		g := NewWithT(b)
		binaries, err := controlplane.Find(b.Context(), stock.DefaultBinaryAssetsIndexURL, b.Output())
		g.Expect(err).NotTo(HaveOccurred())
		environment := &stock.Environment{
			CRDDirectoryPaths: []string{"../controllers/foo/config/crd/bases"}, UseExistingCluster: new(false),
			ControlPlane: stock.ControlPlane{APIServer: &stock.APIServer{Path: binaries.APIServer}, Etcd: &stock.Etcd{Path: binaries.Etcd}},
		}
		config, err := environment.Start()
		g.Expect(err).NotTo(HaveOccurred())
		defer func() { g.Expect(environment.Stop()).To(Succeed()) }()
		for b.Loop() {
			lifecycleByHand(b.Context(), g, config)
		}
	})
}

// lifecycleByHand plays the kubelet and the garbage collector itself, and checks nothing else.
func lifecycleByHand(ctx context.Context, g Gomega, config *rest.Config) {
	kube, custom := kubernetes.NewForConfigOrDie(config), versioned.NewForConfigOrDie(config)
	foos, deployments := custom.ExampleV1alpha1().Foos("default"), kube.AppsV1().Deployments("default")
	ctx, stop := context.WithCancel(ctx)
	stopped := make(chan error)
	go func() { stopped <- foo.Run(ctx, kube, custom, foo.Options{}) }()
	defer func() { stop(); g.Expect(<-stopped).To(Succeed()) }()

	becomesAvailable := func(replicas int32) {
		g.Eventually(func(g Gomega) {
			deployment, err := deployments.Get(ctx, "web", metav1.GetOptions{})
			g.Expect(err).NotTo(HaveOccurred())
			g.Expect(deployment.Spec.Replicas).To(HaveValue(Equal(replicas)))
			deployment.Status = appsv1.DeploymentStatus{Replicas: replicas, ReadyReplicas: replicas, AvailableReplicas: replicas}
			g.Expect(deployments.UpdateStatus(ctx, deployment, metav1.UpdateOptions{})).Error().NotTo(HaveOccurred())
		}, time.Minute).Should(Succeed())
		g.Eventually(func() (*foov1alpha1.Foo, error) { return foos.Get(ctx, "web", metav1.GetOptions{}) }, time.Minute).
			Should(HaveField("Status.AvailableReplicas", BeEquivalentTo(replicas)))
	}
	web := &foov1alpha1.Foo{ObjectMeta: metav1.ObjectMeta{Name: "web"}, Spec: foov1alpha1.FooSpec{DeploymentName: "web", Replicas: new(int32(1))}}
	g.Expect(foos.Create(ctx, web, metav1.CreateOptions{})).Error().NotTo(HaveOccurred())
	becomesAvailable(1)
	g.Expect(foos.Patch(ctx, "web", types.MergePatchType, []byte(`{"spec":{"replicas":2}}`), metav1.PatchOptions{})).Error().NotTo(HaveOccurred())
	becomesAvailable(2)
	g.Expect(foos.Delete(ctx, "web", metav1.DeleteOptions{})).To(Succeed())
	g.Expect(deployments.Delete(ctx, "web", metav1.DeleteOptions{})).To(Succeed())
}
