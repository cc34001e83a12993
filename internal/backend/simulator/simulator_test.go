package simulator_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/backend/simulator"
	"github.com/rehearse/rehearse/internal/base/kube"
)

func eachCase(t *testing.T, run func(*testing.T, func(*fixture))) {
	for _, table := range []map[string]func(*fixture){cases, simulatorOnlyCases} {
		for name, test := range table {
			t.Run(name, func(t *testing.T) { run(t, test) })
		}
	}
}

func onFake(t *testing.T, options simulator.Options) *fixture {
	return newFixture(t, fakes.Backend(), options, nil)
}

func TestCasesAlwaysGiveTheSameWrites(t *testing.T) {
	eachCase(t, func(t *testing.T, test func(*fixture)) {
		var first []string
		for run := range 3 {
			synctest.Test(t, func(t *testing.T) {
				f := onFake(t, simulator.Options{})
				if test(f); run == 0 {
					first = f.writes
				} else if !slices.Equal(f.writes, first) {
					t.Fatalf("one run wrote\n%v\nand another\n%v", first, f.writes)
				}
			})
		}
	})
}

func TestCasesHoldWhenChangesArriveLate(t *testing.T) {
	eachCase(t, func(t *testing.T, test func(*fixture)) {
		for seed := range uint64(10) {
			test(newFixture(t, fakes.Backend(), simulator.Options{}, rand.New(rand.NewPCG(seed, 0))))
		}
	})
}

func TestARolloutTakesThreeWritesAndTwoForEachPod(t *testing.T) {
	f := onFake(t, simulator.Options{})
	f.settle()
	f.writes = nil
	f.workload("deployment", "replicas: 3")
	if f.settle(); len(f.writes) != 3+2*3 {
		t.Errorf("writes:\n%s", strings.Join(f.writes, "\n"))
	}
}

func TestAHugeWorkloadGetsAThousandPods(t *testing.T) {
	f := onFake(t, simulator.Options{ManualWorkloads: true})
	f.workload("deployment", "replicas: 2147483647")
	if f.settle(); len(f.list("pods")) != 1000 {
		t.Errorf("%d pods", len(f.list("pods")))
	}
}

func TestAPausedCollectorKeepsItsWork(t *testing.T) {
	f := onFake(t, simulator.Options{})
	root := f.configMap("root")
	f.configMap("leaf", reference(root, true))
	f.simulator.PauseCollector(true)
	f.Delete(root, background)
	f.expect("cm", "leaf <root")
	f.simulator.PauseCollector(false)
	f.expect("cm")
}

func TestManualWorkloadsFollowTheirPods(t *testing.T) {
	const ready = "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"
	f := onFake(t, simulator.Options{ManualWorkloads: true})
	f.workload("statefulset", "replicas: 2")
	f.job("backoffLimit: 1")
	f.expect("sts jobs pods", "web replicas=0", "run", "run-* <run phase=Pending task", "web-0 <web phase=Pending "+oldImage)
	f.patch(f.list("pods")[1], "status", ready)
	f.expect("sts", "web replicas=2 readyReplicas=1 currentReplicas=2 updatedReplicas=2")
	for _, want := range []string{"run active=1 failed=1", "run failed=2 Failed FailureTarget"} {
		for _, pod := range f.list("pods") {
			if strings.HasPrefix(pod.GetName(), "run") {
				f.patch(pod, "status", "status: {phase: Failed}")
			}
		}
		f.expect("jobs", want)
	}
}

func TestManualWorkloadsKeepAStatusThatWasWritten(t *testing.T) {
	f := onFake(t, simulator.Options{ManualWorkloads: true})
	web := f.workload("deployment", "replicas: 1")
	f.expect("deploy", "web generation=1")
	f.patch(web, "status", "status: {replicas: 5, readyReplicas: 5, availableReplicas: 5}")
	f.patch(f.list("pods")[0], "status", "status: {phase: Running}")
	f.expect("deploy", "web generation=1 replicas=5 availableReplicas=5")
}

func TestAPodThatWasMadeUnreadyStaysSo(t *testing.T) {
	f := onFake(t, simulator.Options{})
	f.workload("deployment", "replicas: 1")
	f.settle()
	f.patch(f.list("pods")[0], "status", "status: {conditions: [{type: Ready, status: 'False'}]}")
	f.expect("deploy", "web revision=1 generation=1 observedGeneration=1 replicas=1 updatedReplicas=1 Progressing")
}

func TestDaemonSetsFollowNodes(t *testing.T) {
	f := onFake(t, simulator.Options{})
	f.patch(f.workload("daemonset", "minReadySeconds: 0"), "", "spec: {template: {spec: {nodeSelector: {disk: fast}}}}")
	for name, disk := range map[string]string{"a": "fast", "b": "fast", "c": "slow"} {
		f.Create("node", fmt.Sprintf("metadata: {name: %s, labels: {disk: %s}}", name, disk))
	}
	f.expect("ds", "web desiredNumberScheduled=2 updatedNumberScheduled=2 numberAvailable=2")
}

func TestRefusedWorkWaitsForAChange(t *testing.T) {
	f := onFake(t, simulator.Options{})
	f.patch(f.workload("deployment", "replicas: 1"), "", "spec: {template: {spec: {priorityClassName: urgent}}}")
	f.Must(f.simulator.Settle(t.Context()))
	if err := f.simulator.Refused(); err == nil || !strings.Contains(err.Error(), "no PriorityClass with name urgent") {
		t.Errorf("refused: %v", err)
	}
	f.Create("priorityclass", "{metadata: {name: urgent}, value: 1}")
	f.expect("pods", pods(1, oldImage)...)
}

func TestWorkSurvivesAServerThatCannotBeReached(t *testing.T) {
	f := onFake(t, simulator.Options{})
	ended, end := context.WithCancel(t.Context())
	end()
	if err := f.simulator.Step(ended); err == nil {
		t.Error("a step succeeded with no server")
	}
	f.expect("sa", "default")
}

// BenchmarkDeployments rolls Deployments out and collects them, server included.
func BenchmarkDeployments(b *testing.B) {
	const manifest = `{"metadata":{"namespace":"default","name":"web-%[1]d"},"spec":{"selector":{"matchLabels":{"app":"web","id":"%[1]d"}},` +
		`"template":{"metadata":{"labels":{"app":"web","id":"%[1]d"}},"spec":{"containers":[{"name":"web","image":"nginx"}]}}}}`
	must := func(_ any, err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	for _, count := range []int{1, 1000, 10_000} {
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			for b.Loop() {
				var simulated *simulator.Simulator
				server, err := apiserver.New(apiserver.Options{OnChange: func(change kube.Change) { simulated.Observe(change) }})
				must(nil, err)
				client := &kube.Client{Transport: server}
				simulated = simulator.New(client, server.Catalog, simulator.Options{})
				deployments, _ := server.Catalog().ForPlural("apps", "deployments")
				for i := range count {
					object, err := kube.Decode(fmt.Appendf(nil, manifest, i))
					must(nil, err)
					must(client.Create(b.Context(), deployments, object))
				}
				must(nil, simulated.Settle(b.Context()))
				for i := range count {
					must(nil, client.Delete(b.Context(), deployments, "default", fmt.Sprint("web-", i), metav1.DeleteOptions{}))
				}
				must(nil, simulated.Settle(b.Context()))
			}
		})
	}
}
