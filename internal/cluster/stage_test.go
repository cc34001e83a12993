package cluster_test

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
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/cluster"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/remote/remotetest"
)

// stage is a world on any backend, with the simulator or with real controllers.
type stage struct {
	*remotetest.Run
	t         *testing.T
	simulator *cluster.Simulator
	// lag, if set, holds changes back and delivers them in an order of its own.
	lag     *rand.Rand
	delayed []kube.Change
	// writes are the simulator's.
	writes []string
}

// observed is a backend whose changes also reach a stage.
type observed struct {
	backend.Backend
	stage *stage
}

func (o observed) Open(ctx context.Context, setup backend.Setup) (backend.World, error) {
	record := setup.OnChange
	setup.OnChange = func(change kube.Change) {
		record(change)
		if change.Typed != nil {
			o.stage.wantUnchanged(change.Typed)
		}
		if o.stage.lag != nil {
			o.stage.delayed = append(o.stage.delayed, change)
		} else if o.stage.simulator != nil {
			o.stage.simulator.Observe(change)
		}
	}
	return o.Backend.Open(ctx, setup)
}

// wantUnchanged fails the test if it ends with one of the server's own objects changed in place.
func (s *stage) wantUnchanged(shared runtime.Object) {
	pristine := shared.DeepCopyObject()
	s.t.Cleanup(func() {
		if !reflect.DeepEqual(shared, pristine) {
			s.t.Errorf("a stored object was changed from %v to %v", pristine, shared)
		}
	})
}

func newStage(t *testing.T, b backend.Backend, options cluster.Options, lag *rand.Rand) *stage {
	s := &stage{t: t, lag: lag}
	if !b.Traits().RealControllers {
		s.simulator = cluster.New(&kube.Client{Transport: s, Manager: cluster.Manager}, func() *kube.Catalog { return s.Catalog() }, options)
	}
	s.Run = remotetest.Open(t, observed{b, s})
	return s
}

func (s *stage) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method != http.MethodGet {
		s.writes = append(s.writes, request.Method+" "+request.URL.Path)
	}
	if len(s.writes) > 2000 {
		s.t.Fatalf("the simulator spins: %v", s.writes[1990:])
	}
	return s.Transport().RoundTrip(request)
}

func (s *stage) settle() {
	s.t.Helper()
	ctx := s.t.Context()
	if s.simulator == nil {
		remotetest.Eventually(s.t, "the cluster is at rest", func() bool { return s.Sync(ctx) == nil && s.Pending() == "" })
		return
	}
	for s.Must(s.Sync(ctx)); s.simulator.Pending() || len(s.delayed) > 0; s.Must(s.Sync(ctx)) {
		if s.lag == nil || s.lag.IntN(3) == 0 {
			s.Must(s.simulator.Settle(ctx))
		} else if s.lag.IntN(2) == 0 {
			s.Must(s.simulator.Step(ctx))
		}
		if len(s.delayed) > 0 {
			kind := s.delayed[s.lag.IntN(len(s.delayed))].Object.GetKind()
			oldest := slices.IndexFunc(s.delayed, func(change kube.Change) bool { return change.Object.GetKind() == kind })
			s.simulator.Observe(s.delayed[oldest])
			s.delayed = slices.Delete(s.delayed, oldest, oldest+1)
		}
	}
	s.Must(s.simulator.Refused())
}

// expect settles, and compares the objects of some kinds with their descriptions, in any order.
func (s *stage) expect(kinds string, want ...string) {
	s.t.Helper()
	slices.Sort(want)
	for deadline := time.Now().Add(2 * time.Minute); ; time.Sleep(200 * time.Millisecond) {
		s.settle()
		var got []string
		for kind := range strings.FieldsSeq(kinds) {
			for _, object := range s.list(kind) {
				if object.GetName() != "kube-root-ca.crt" {
					got = append(got, describe(object))
				}
			}
		}
		if slices.Sort(got); slices.Equal(got, want) {
			return
		}
		if s.simulator != nil || time.Now().After(deadline) {
			s.t.Fatalf("%s (-want +got):\n%s", kinds, cmp.Diff(want, got))
		}
	}
}

func (s *stage) list(kind string) []*kube.Object {
	s.t.Helper()
	objects, err := s.Client.List(s.t.Context(), s.Resource(kind), s.Namespace(), "")
	s.Must(err)
	return objects
}

// patch merges YAML into an object or a subresource.
func (s *stage) patch(object *kube.Object, subresource, text string) {
	s.t.Helper()
	body, err := yaml.YAMLToJSON([]byte(text))
	s.Must(err)
	_, err = s.Client.Patch(s.t.Context(), s.Resource(object.GetKind()), object.GetNamespace(), object.GetName(),
		kube.Patch{Type: types.MergePatchType, Body: body, Subresource: subresource})
	s.Must(err)
}

func reference(owner *kube.Object, blocks bool) string {
	return fmt.Sprintf("{apiVersion: %s, kind: %s, name: %s, uid: %s, blockOwnerDeletion: %t}", owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID(), blocks)
}

// note makes a ConfigMap. One whose name starts with "held" has a finalizer.
func (s *stage) note(name string, owners ...string) *kube.Object {
	s.t.Helper()
	finalizers := ""
	if strings.HasPrefix(name, "held") {
		finalizers = "example.com/hold"
	}
	return s.Create("configmap", fmt.Sprintf("metadata: {name: %s, finalizers: [%s], ownerReferences: [%s]}", name, finalizers, strings.Join(owners, ",")))
}

func (s *stage) release(object *kube.Object) { s.patch(object, "", "metadata: {finalizers: null}") }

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
