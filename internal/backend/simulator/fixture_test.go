package simulator_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
	"github.com/rehearse/rehearse/internal/backend/simulator"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// fixture is a run on any backend, with the simulator or with real controllers.
type fixture struct {
	*remotetest.Run
	t         *testing.T
	simulator *simulator.Simulator
	// lag, if set, holds changes back and delivers them in an order of its own.
	lag     *rand.Rand
	delayed []kube.Change
	// writes are the simulator's.
	writes       []string
	changedKinds map[string]bool
}

// observed is a backend whose changes also reach a fixture.
type observed struct {
	backend.Backend
	fixture *fixture
}

func (o observed) Open(ctx context.Context, setup backend.Setup) (backend.World, error) {
	record := setup.OnChange
	setup.OnChange = func(change kube.Change) {
		record(change)
		o.fixture.changedKinds[change.Object.GetKind()] = true
		if change.Typed != nil {
			o.fixture.wantUnchanged(change.Typed)
		}
		if o.fixture.lag != nil {
			o.fixture.delayed = append(o.fixture.delayed, change)
		} else if o.fixture.simulator != nil {
			o.fixture.simulator.Observe(change)
		}
	}
	return o.Backend.Open(ctx, setup)
}

// wantUnchanged fails the test if it ends with one of the server's own objects changed in place.
func (f *fixture) wantUnchanged(shared runtime.Object) {
	original := shared.DeepCopyObject()
	f.t.Cleanup(func() {
		if !reflect.DeepEqual(shared, original) {
			f.t.Errorf("a stored object was changed from %v to %v", original, shared)
		}
	})
}

func newFixture(t *testing.T, b backend.Backend, options simulator.Options, lag *rand.Rand, crds ...*apiextensionsv1.CustomResourceDefinition) *fixture {
	f := &fixture{t: t, lag: lag, changedKinds: map[string]bool{}}
	if !b.Traits().RealControllers {
		f.simulator = simulator.New(&kube.Client{Transport: f, Manager: simulator.Manager}, func() *kube.Catalog { return f.Catalog() }, options)
	}
	f.Run = remotetest.Open(t, observed{b, f}, crds...)
	return f
}

func (f *fixture) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		f.writes = append(f.writes, request.Method+" "+request.URL.Path)
	}
	if len(f.writes) > 2000 {
		f.t.Fatalf("the simulator spins: %v", f.writes[1990:])
	}
	return f.Transport().RoundTrip(request)
}

func (f *fixture) settle() {
	f.t.Helper()
	ctx := f.t.Context()
	if f.simulator == nil {
		remotetest.Eventually(f.t, "the cluster is at rest", func() bool { return f.Sync(ctx) == nil && f.Pending() == "" })
		return
	}
	for f.Must(f.Sync(ctx)); f.simulator.Pending() || len(f.delayed) > 0; f.Must(f.Sync(ctx)) {
		if f.lag == nil || f.lag.IntN(3) == 0 {
			f.Must(f.simulator.Settle(ctx))
		} else if f.lag.IntN(2) == 0 {
			f.Must(f.simulator.Step(ctx))
		}
		if len(f.delayed) > 0 {
			kind := f.delayed[f.lag.IntN(len(f.delayed))].Object.GetKind()
			oldest := slices.IndexFunc(f.delayed, func(change kube.Change) bool { return change.Object.GetKind() == kind })
			f.simulator.Observe(f.delayed[oldest])
			f.delayed = slices.Delete(f.delayed, oldest, oldest+1)
		}
	}
	f.Must(f.simulator.Refused())
}

// expect settles, and compares the objects of some kinds with their descriptions, in any order.
func (f *fixture) expect(kinds string, want ...string) {
	f.t.Helper()
	slices.Sort(want)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		f.settle()
		var got []string
		for kind := range strings.FieldsSeq(kinds) {
			for _, object := range f.list(kind) {
				if object.GetName() != "kube-root-ca.crt" {
					got = append(got, describe(object))
				}
			}
		}
		if slices.Sort(got); slices.Equal(got, want) {
			return
		}
		if f.simulator != nil || time.Now().After(deadline) {
			f.t.Fatalf("%s (-want +got):\n%s", kinds, cmp.Diff(want, got))
		}
	}
}

func (f *fixture) list(kind string) []*kube.Object {
	f.t.Helper()
	objects, err := f.Client.List(f.t.Context(), f.Resource(kind), f.Namespace(), "")
	f.Must(err)
	return objects
}

// patch merges YAML into an object or a subresource.
func (f *fixture) patch(object *kube.Object, subresource, text string) {
	f.t.Helper()
	body, err := yaml.YAMLToJSON([]byte(text))
	f.Must(err)
	_, err = f.Client.Patch(f.t.Context(), f.Resource(object.GetKind()), object.GetNamespace(), object.GetName(),
		kube.Patch{Type: types.MergePatchType, Body: body, Subresource: subresource})
	f.Must(err)
}

func reference(owner *kube.Object, blocks bool) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %s, blockOwnerDeletion: %t}", owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID(), blocks)
}

// configMap makes a ConfigMap. One whose name starts with "held" has a finalizer.
func (f *fixture) configMap(name string, owners ...string) *kube.Object {
	f.t.Helper()
	finalizers := ""
	if strings.HasPrefix(name, "held") {
		finalizers = "example.com/hold"
	}
	return f.Create("configmap", fmt.Sprintf("metadata: {name: %s, finalizers: [%s], ownerReferences: [%s]}", name, finalizers, strings.Join(owners, ",")))
}

func (f *fixture) release(object *kube.Object) { f.patch(object, "", "metadata: {finalizers: null}") }

const (
	background = metav1.DeletePropagationBackground
	foreground = metav1.DeletePropagationForeground
	orphan     = metav1.DeletePropagationOrphan
)

// shown are the fields that describe each kind.
var shown = map[string]string{
	"Deployment":            "metadata.generation status.observedGeneration status.replicas status.updatedReplicas status.availableReplicas",
	"ReplicaSet":            "spec.replicas status.readyReplicas",
	"StatefulSet":           "status.replicas status.readyReplicas status.currentReplicas status.updatedReplicas",
	"DaemonSet":             "status.desiredNumberScheduled status.updatedNumberScheduled status.numberAvailable",
	"Job":                   "status.active status.succeeded status.failed status.completedIndexes",
	"PodDisruptionBudget":   "status.expectedPods status.currentHealthy status.desiredHealthy status.disruptionsAllowed",
	"Pod":                   "status.phase",
	"PersistentVolumeClaim": "status.phase status.capacity.storage",
}

var hashed = regexp.MustCompile(`-[bcdfghjklmnpqrstvwxz2456789]{5,}\b`)

// describe returns what a controller would look at, with no name or address that differs by cluster.
func describe(object *kube.Object) string {
	words := []string{hashed.ReplaceAllString(object.GetName(), "-*")}
	for _, owner := range object.GetOwnerReferences() {
		words = append(words, "<"+hashed.ReplaceAllString(owner.Name, "-*"))
	}
	if object.GetDeletionTimestamp() != nil {
		return strings.Join(append(words, "terminating"), " ")
	}
	if revision := object.GetAnnotations()["deployment.kubernetes.io/revision"]; revision != "" {
		words = append(words, "revision="+revision)
	}
	for path := range strings.FieldsSeq(shown[object.GetKind()]) {
		steps := strings.Split(path, ".")
		if value, found, _ := unstructured.NestedFieldNoCopy(object.Object, steps...); found {
			words = append(words, fmt.Sprintf("%s=%v", steps[len(steps)-1], value))
		}
	}
	each := func(word func(map[string]any) any, path ...string) {
		items, _, _ := unstructured.NestedSlice(object.Object, path...)
		var found []string
		for _, item := range items {
			if text := word(item.(map[string]any)); text != nil {
				found = append(found, fmt.Sprint(text))
			}
		}
		words = append(words, slices.Sorted(slices.Values(found))...)
	}
	each(func(container map[string]any) any { return container["image"] }, "spec", "containers")
	each(func(port map[string]any) any { return port["port"] }, "ports")
	each(func(endpoint map[string]any) any { return endpoint["conditions"].(map[string]any)["ready"] }, "endpoints")
	each(func(condition map[string]any) any {
		if condition["status"] != "True" || object.GetKind() == "Pod" && condition["type"] != "Ready" {
			return nil
		}
		return condition["type"]
	}, "status", "conditions")
	return strings.Join(words, " ")
}
