package cluster_test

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
	"github.com/rehearse/rehearse/internal/apiserver"
	"github.com/rehearse/rehearse/internal/cluster"
	"github.com/rehearse/rehearse/internal/kube"
)

func eachStory(t *testing.T, play func(*testing.T, func(*stage))) {
	for _, book := range []map[string]func(*stage){stories, simulatedStories} {
		for name, story := range book {
			t.Run(name, func(t *testing.T) { play(t, story) })
		}
	}
}

func onFake(t *testing.T, options cluster.Options) *stage {
	return newStage(t, fakes.Backend(), options, nil)
}

func TestStoriesAlwaysGiveTheSameWrites(t *testing.T) {
	eachStory(t, func(t *testing.T, story func(*stage)) {
		var first []string
		for run := range 3 {
			synctest.Test(t, func(t *testing.T) {
				s := onFake(t, cluster.Options{})
				if story(s); run == 0 {
					first = s.writes
				} else if !slices.Equal(s.writes, first) {
					t.Fatalf("one run wrote\n%v\nand another\n%v", first, s.writes)
				}
			})
		}
	})
}

func TestStoriesHoldWhenChangesArriveLate(t *testing.T) {
	eachStory(t, func(t *testing.T, story func(*stage)) {
		for seed := range uint64(10) {
			story(newStage(t, fakes.Backend(), cluster.Options{}, rand.New(rand.NewPCG(seed, 0))))
		}
	})
}

func TestARolloutTakesThreeWritesAndTwoForEachPod(t *testing.T) {
	s := onFake(t, cluster.Options{})
	s.settle()
	s.writes = nil
	s.workload("deployment", "replicas: 3")
	if s.settle(); len(s.writes) != 3+2*3 {
		t.Errorf("writes:\n%s", strings.Join(s.writes, "\n"))
	}
}

func TestAHugeWorkloadGetsAThousandPods(t *testing.T) {
	s := onFake(t, cluster.Options{ManualWorkloads: true})
	s.workload("deployment", "replicas: 2147483647")
	if s.settle(); len(s.list("pods")) != 1000 {
		t.Errorf("%d pods", len(s.list("pods")))
	}
}

func TestAPausedCollectorKeepsItsWork(t *testing.T) {
	s := onFake(t, cluster.Options{})
	root := s.note("root")
	s.note("leaf", reference(root, true))
	s.simulator.PauseCollector(true)
	s.Delete(root, background)
	s.expect("cm", "leaf <root")
	s.simulator.PauseCollector(false)
	s.expect("cm")
}

func TestManualWorkloadsFollowTheirPods(t *testing.T) {
	const ready = "status: {phase: Running, conditions: [{type: Ready, status: 'True'}]}"
	s := onFake(t, cluster.Options{ManualWorkloads: true})
	s.workload("statefulset", "replicas: 2")
	s.job("backoffLimit: 1")
	s.expect("sts jobs pods", "web replicas=0", "run", "run-* <run phase=Pending task", "web-0 <web phase=Pending "+oldImage)
	s.patch(s.list("pods")[1], "status", ready)
	s.expect("sts", "web replicas=2 readyReplicas=1 currentReplicas=2 updatedReplicas=2")
	for _, want := range []string{"run active=1 failed=1", "run failed=2 Failed FailureTarget"} {
		for _, pod := range s.list("pods") {
			if strings.HasPrefix(pod.GetName(), "run") {
				s.patch(pod, "status", "status: {phase: Failed}")
			}
		}
		s.expect("jobs", want)
	}
}

func TestManualWorkloadsKeepAStatusThatWasWritten(t *testing.T) {
	s := onFake(t, cluster.Options{ManualWorkloads: true})
	web := s.workload("deployment", "replicas: 1")
	s.expect("deploy", "web generation=1")
	s.patch(web, "status", "status: {replicas: 5, readyReplicas: 5, availableReplicas: 5}")
	s.patch(s.list("pods")[0], "status", "status: {phase: Running}")
	s.expect("deploy", "web generation=1 replicas=5 availableReplicas=5")
}

func TestAPodThatWasMadeUnreadyStaysSo(t *testing.T) {
	s := onFake(t, cluster.Options{})
	s.workload("deployment", "replicas: 1")
	s.settle()
	s.patch(s.list("pods")[0], "status", "status: {conditions: [{type: Ready, status: 'False'}]}")
	s.expect("deploy", "web revision=1 generation=1 observedGeneration=1 replicas=1 updatedReplicas=1 Progressing")
}

func TestDaemonSetsFollowNodes(t *testing.T) {
	s := onFake(t, cluster.Options{})
	s.patch(s.workload("daemonset", "minReadySeconds: 0"), "", "spec: {template: {spec: {nodeSelector: {disk: fast}}}}")
	for name, disk := range map[string]string{"a": "fast", "b": "fast", "c": "slow"} {
		s.Create("node", fmt.Sprintf("metadata: {name: %s, labels: {disk: %s}}", name, disk))
	}
	s.expect("ds", "web desiredNumberScheduled=2 updatedNumberScheduled=2 numberAvailable=2")
}

func TestRefusedWorkWaitsForAChange(t *testing.T) {
	s := onFake(t, cluster.Options{})
	s.patch(s.workload("deployment", "replicas: 1"), "", "spec: {template: {spec: {priorityClassName: urgent}}}")
	s.Must(s.simulator.Settle(t.Context()))
	if err := s.simulator.Refused(); err == nil || !strings.Contains(err.Error(), "no PriorityClass with name urgent") {
		t.Errorf("refused: %v", err)
	}
	s.Create("priorityclass", "{metadata: {name: urgent}, value: 1}")
	s.expect("pods", pods(1, oldImage)...)
}

func TestWorkSurvivesAServerThatCannotBeReached(t *testing.T) {
	s := onFake(t, cluster.Options{})
	ended, end := context.WithCancel(t.Context())
	end()
	if err := s.simulator.Step(ended); err == nil {
		t.Error("a step succeeded with no server")
	}
	s.expect("sa", "default")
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
				var simulator *cluster.Simulator
				server, err := apiserver.New(apiserver.Options{OnChange: func(change kube.Change) { simulator.Observe(change) }})
				must(nil, err)
				client := &kube.Client{Transport: server}
				simulator = cluster.New(client, server.Catalog, cluster.Options{})
				deployments, _ := server.Catalog().ForPlural("apps", "deployments")
				for i := range count {
					object, err := kube.Decode(fmt.Appendf(nil, manifest, i))
					must(nil, err)
					must(client.Create(b.Context(), deployments, object))
				}
				must(nil, simulator.Settle(b.Context()))
				for i := range count {
					must(nil, client.Delete(b.Context(), deployments, "default", fmt.Sprint("web-", i), metav1.DeleteOptions{}))
				}
				must(nil, simulator.Settle(b.Context()))
			}
		})
	}
}
