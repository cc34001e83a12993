//go:build kind

package deployed_test

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/fakes/mailgun"
	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/tool"
	"github.com/rehearse/rehearse/internal/engine"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/deployed"
	"github.com/rehearse/rehearse/internal/launch/executable"
	"github.com/rehearse/rehearse/internal/launch/operator"
	"github.com/rehearse/rehearse/kind"
)

// stories are shipped scenarios that, for each controller, have the five tags of a lifecycle.
var stories = map[string][]string{
	"foo": {
		"a Foo is created, scaled and deleted",
		"an orphaned Deployment outlives its Foo, and a namesake does not take it",
	},
	"foo-runtime": {"the webhook refuses a name that no Deployment can have"},
	"mailgun": {
		"nothing is sent until a Cluster owns the request",
		"an edit or a restart sends no second mail",
		"a request goes with its Cluster, and a new one of that name is mailed afresh",
		"an orphaned request keeps its receipt, and is not mailed again when adopted",
		"a rival's write just before the receipt costs neither of them",
	},
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func TestControllersAsPods(t *testing.T) {
	// The images then reuse the packages that were compiled for this test.
	t.Setenv("CGO_ENABLED", "1")
	names := slices.Sorted(maps.Keys(stories))
	operators := must(executable.Operators(t.Context(), must(project.Load("../../../examples/deployed/rehearse.yaml")), names))
	for _, op := range operators {
		if err := op.Launcher.Prepare(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	cluster := kind.Backend(kind.Options{})
	if err := cluster.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	defer func() {
		if t.Failed() {
			t.Log(cluster.(backend.LogSaver).SaveLogs())
		}
		if err := cluster.Stop(); err != nil {
			t.Error(err)
		}
	}()
	// With all CRDs at once, the garbage collector is waited for only once.
	remotetest.Open(t, cluster, slices.Concat(operators["foo"].CRDs, operators["mailgun"].CRDs)...).End()

	judge := engine.New(engine.Config{Backend: cluster, Operators: operators})
	shipped := must(scenario.Load("../../../scenarios", "../../../controllers/foo/testdata/webhook.yaml"))
	for _, name := range names {
		var tags []string
		for _, title := range stories[name] {
			index := slices.IndexFunc(shipped, func(s *scenario.Scenario) bool { return s.Name == title })
			if index < 0 {
				t.Fatalf("no scenario is called %q", title)
			}
			tags = append(tags, shipped[index].Tags...)
			t.Run(name+"/"+title, func(t *testing.T) {
				result := judge.Judge(t.Context(), verdict.Job{Scenario: shipped[index], KeepHistory: true})
				if result.Verdict != verdict.Pass {
					t.Fatalf("%s: %s %+v", result.Verdict, result.Reason, result.Findings)
				}
				if !slices.ContainsFunc(result.History.Entries, func(entry history.Entry) bool { return entry.Log != nil }) {
					t.Error("the pod's log is not in the history")
				}
			})
		}
		for _, tag := range []string{"create", "update", "delete", "orphan", "conflict"} {
			if name != "foo-runtime" && !slices.Contains(tags, tag) {
				t.Errorf("no scenario for %s is tagged %s", name, tag)
			}
		}
	}

	t.Run("two replicas send one mail when the leader dies in mid-send", func(t *testing.T) {
		leaderDies(t, cluster, operators["mailgun"])
	})
	t.Run("the real server judges it as its ServiceAccount", func(t *testing.T) {
		unbound := edited(operators["foo"], func(manifest *kube.Object) bool { return manifest.GetKind() != "ClusterRoleBinding" })
		var refused atomic.Bool
		launch(t, remotetest.Open(t, cluster, unbound.CRDs...), unbound, operator.Wiring{Log: func(line history.Log) {
			if strings.Contains(line.Text, "forbidden") && strings.Contains(line.Text, "system:serviceaccount:foo-system:foo-controller") {
				refused.Store(true)
			}
		}})
		remotetest.Eventually(t, "it is refused", refused.Load)
	})
	t.Run("an exit is reported with the last output", func(t *testing.T) {
		r := remotetest.Open(t, cluster, operators["mailgun"].CRDs...)
		launched := launch(t, r, operators["mailgun"], operator.Wiring{})
		remotetest.Eventually(t, "it exits", func() bool { return launched.Err() != nil })
		if text := launched.Err().Error(); !strings.Contains(text, "exit code 1") || !strings.Contains(text, "MAILGUN_API_KEY") {
			t.Error(text)
		}
		launched.Kill()
		if pods := must(r.Client.List(t.Context(), r.Resource("pod"), "mailgun-system", "")); len(pods) > 0 || len(r.Reported("Deployment")) > 0 {
			t.Error("its pod outlived Kill, or its Deployment was taken for one of the run's objects")
		}
	})
}

// edited returns an operator with the manifests that keep accepts, as it leaves them.
func edited(original *operator.Operator, keep func(*kube.Object) bool) *operator.Operator {
	op, launcher := *original, *original.Launcher.(*deployed.Launcher)
	op.Manifests, op.Launcher, launcher.Operator = nil, &launcher, &op
	for _, manifest := range original.Manifests {
		if manifest = manifest.DeepCopy(); keep(manifest) {
			op.Manifests = append(op.Manifests, manifest)
		}
	}
	return &op
}

// launch starts a controller with no engine and no tap.
func launch(t *testing.T, r *remotetest.Run, op *operator.Operator, wiring operator.Wiring) operator.Instance {
	r.Create("namespace", "metadata: {name: "+op.Namespace+"}")
	wiring.World, wiring.API, wiring.Namespace = r.World, r.Transport(), op.Namespace
	wiring.Stray = roundTripper(func(request *http.Request) (*http.Response, error) {
		t.Errorf("a call to %s", request.URL)
		return nil, http.ErrNotSupported
	})
	launched := must(op.Launcher.Launch(t.Context(), wiring))
	t.Cleanup(launched.Kill)
	return launched
}

type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return f(request) }

func leaderDies(t *testing.T, cluster backend.Backend, single *operator.Operator) {
	op := edited(single, func(manifest *kube.Object) bool {
		return manifest.GetKind() != "Deployment" || unstructured.SetNestedField(manifest.Object, int64(2), "spec", "replicas") == nil
	})
	r := remotetest.Open(t, cluster, op.CRDs...)
	service := mailgun.Mock().New()
	r.Must(service.Script("send", []scenario.Reply{{Break: "hang", Accept: new(true)}, {}}))
	var mails atomic.Int32
	launched := launch(t, r, op, operator.Wiring{Env: op.Env, Mocks: map[string]operator.MockEndpoint{
		"mail": {Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
			return service.Call(request, func(receipt mock.Receipt) {
				if receipt.Mail != nil {
					mails.Add(1)
				}
			})
		})},
	}})
	var pods []*kube.Object
	remotetest.Eventually(t, "both replicas run", func() bool {
		pods = must(r.Client.List(t.Context(), r.Resource("pod"), op.Namespace, ""))
		return len(pods) == 2 && containerID(pods[0]) != "" && containerID(pods[1]) != "" && !launched.Busy()
	})
	leader := func() string {
		lease := must(r.Client.Get(t.Context(), r.Resource("lease"), op.Namespace, "mailgun-controller"))
		holder, _, _ := unstructured.NestedString(lease.Object, "spec", "holderIdentity")
		pod, _, _ := strings.Cut(holder, "_")
		return pod
	}

	owner := r.Create("clusters.cluster.x-k8s.io", `
metadata: {name: hello}
spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: MailgunCluster, name: hello}}`)
	r.Create("mailguncluster", fmt.Sprintf(`
metadata: {name: hello, ownerReferences: [{apiVersion: %s, kind: Cluster, name: hello, uid: %s, controller: true}]}
spec: {priority: Urgent, request: Three nodes., requester: dev@example.com}`, owner.GetAPIVersion(), owner.GetUID()))
	messageID := func() string {
		id, _, _ := unstructured.NestedString(r.Reported("MailgunCluster")[0].Object, "status", "messageID")
		return id
	}
	remotetest.Eventually(t, "the mail is accepted, with no reply", func() bool { return mails.Load() == 1 })

	// Deleting the pod alone would send SIGTERM, and let it tidy up.
	first := leader()
	victim := pods[slices.IndexFunc(pods, func(pod *kube.Object) bool { return pod.GetName() == first })]
	node, _, _ := unstructured.NestedString(victim.Object, "spec", "nodeName")
	must(tool.Run(t.Context(), "docker", "exec", node, "ctr", "--namespace=k8s.io", "task", "kill", "--signal=SIGKILL", containerID(victim)))
	r.Delete(victim, metav1.DeletePropagationBackground)
	if messageID() != "" {
		t.Fatal("the leader had its receipt before it was killed")
	}

	remotetest.Eventually(t, "a successor records the mail", func() bool { return messageID() != "" })
	if mails.Load() != 1 || cmp.Or(leader(), first) == first {
		t.Errorf("%d mails; the leader was %s, and is %s", mails.Load(), first, leader())
	}
}

func containerID(pod *kube.Object) string {
	statuses, _, _ := unstructured.NestedSlice(pod.Object, "status", "containerStatuses")
	if len(statuses) == 0 {
		return ""
	}
	id, _ := statuses[0].(map[string]any)["containerID"].(string)
	return strings.TrimPrefix(id, "containerd://")
}
