package remotetest

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/base/kube"
)

// Contract tests that a started backend keeps the promises of backend.World.
func Contract(t *testing.T, b backend.Backend) {
	for _, test := range []struct {
		name string
		run  func(*testing.T, backend.Backend)
	}{
		{"Sync is a barrier", syncIsABarrier},
		{"the last finalizer's removal is reported", finalizerRemovalIsReported},
		{"only the run's objects are reported", onlyOwnObjectsAreReported},
		{"Close removes what the run made and no more", closeRemovesWhatWasMade},
		{"a dead webhook does not hinder Close", deadWebhookIsRemoved},
		{"runs take turns", runsTakeTurns},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(t, b) })
	}
}

func syncIsABarrier(t *testing.T, b backend.Backend) {
	r := Open(t, b)
	if got := r.Reported("Namespace"); len(got) != 1 || got[0].GetName() != r.Namespace() {
		t.Fatalf("namespaces reported: %v", got)
	}
	for i := range 10 {
		object := r.Create("secret", `metadata: {name: again}`)
		for step, write := range []func(){
			func() {},
			func() { r.Merge(object, fmt.Sprintf(`{"stringData":{"round":"%d"}}`, i)) },
			func() { r.Delete(object, metav1.DeletePropagationBackground) },
		} {
			write()
			want := []watch.EventType{watch.Added, watch.Modified, watch.Deleted}[:step+1]
			if got := r.Events(object); !slices.Equal(got, want) {
				t.Fatalf("round %d: got %v, want %v", i, got, want)
			}
		}
	}
}

func finalizerRemovalIsReported(t *testing.T, b backend.Backend) {
	r := Open(t, b)
	object := r.Create("secret", `metadata: {name: held, finalizers: [example.com/hold]}`)
	r.Delete(object, metav1.DeletePropagationBackground)
	if len(r.Reported("Secret")) != 1 || r.Pending() != "" {
		t.Fatalf("a held object should stay, with no work pending; pending: %q", r.Pending())
	}
	r.Merge(object, `{"metadata":{"finalizers":null}}`)
	if got := r.Reported("Secret"); len(got) != 0 {
		t.Fatalf("still reported: %v", got)
	}
}

func onlyOwnObjectsAreReported(t *testing.T, b backend.Backend) {
	r := Open(t, b)
	role, err := r.Client.Get(t.Context(), r.Resource("clusterrole"), "", "system:discovery")
	r.Must(err)
	if got := r.Reported("ClusterRole"); len(got) != 0 {
		t.Fatalf("reading made %d roles the run's", len(got))
	}
	r.Merge(role, `{"metadata":{"labels":{"touched":"`+r.Namespace()+`"}}}`)
	if got := r.Events(role); !slices.Equal(got, []watch.EventType{watch.Added, watch.Modified}) {
		t.Errorf("a role that the run changed: %v", got)
	}
	generated := r.Create("clusterrole", `metadata: {generateName: made-}`)
	if got := r.Events(generated); !slices.Equal(got, []watch.EventType{watch.Added}) {
		t.Errorf("a role that the run made: %v", got)
	}
}

func closeRemovesWhatWasMade(t *testing.T, b backend.Backend) {
	first := Open(t, b)
	made := []*kube.Object{
		first.Create("namespace", `metadata: {name: operator-system, finalizers: [example.com/hold]}`),
		first.Create("secret", `metadata: {name: held, namespace: operator-system, finalizers: [example.com/hold]}`),
		first.Create("secret", `metadata: {name: held, finalizers: [example.com/hold]}`),
		first.Create("secret", `metadata: {generateName: astray-, namespace: default, finalizers: [example.com/hold]}`),
		first.Create("clusterrole", `metadata: {generateName: made-}`),
		first.Create("service", `{metadata: {name: web}, spec: {ports: [{port: 80}]}}`),
	}
	made = append(made, first.Reported("Namespace")...)
	stranger, err := first.Client.Get(t.Context(), first.Resource("namespace"), "", "kube-public")
	first.Must(err)
	first.Merge(stranger, `{"metadata":{"labels":{"touched":"yes"}}}`)
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	first.Must(first.Close(interrupted))
	if _, err := first.Client.Create(t.Context(), first.Resource("clusterrole"), made[4]); err == nil {
		t.Error("a closed world took a write")
	}

	second := Open(t, b)
	for _, object := range made {
		if second.Exists(object) {
			t.Errorf("%s stays", kube.KeyOf(object))
		}
	}
	if !second.Exists(stranger) {
		t.Error("a namespace that the run only changed was deleted")
	}
	second.Create("namespace", `metadata: {name: operator-system}`)
}

func deadWebhookIsRemoved(t *testing.T, b backend.Backend) {
	r := Open(t, b)
	held := r.Create("secret", `metadata: {name: held, finalizers: [example.com/hold]}`)
	endpoint, err := r.Expose(http.HandlerFunc(func(writer http.ResponseWriter, request *http.Request) {
		var review admissionv1.AdmissionReview
		if err := json.NewDecoder(request.Body).Decode(&review); err == nil {
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "not today"}}
			_ = json.NewEncoder(writer).Encode(review)
		}
	}))
	r.Must(err)
	r.Create("validatingwebhookconfiguration", fmt.Sprintf(`
metadata: {name: refuse}
webhooks:
- name: refuse.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %q, caBundle: %s}
  rules: [{apiGroups: [""], apiVersions: [v1], resources: [secrets], operations: ["*"]}]
`, endpoint.URL, base64.StdEncoding.EncodeToString(endpoint.CABundle)))
	held.SetResourceVersion("")
	Eventually(t, "the webhook refuses", func() bool {
		_, err := r.Client.Update(t.Context(), r.Resource("secret"), held, "")
		return err != nil && strings.Contains(err.Error(), "not today")
	})
	r.End()
	if Open(t, b).Exists(held) {
		t.Error("the guarded object stays")
	}
}

func runsTakeTurns(t *testing.T, b backend.Backend) {
	first := Open(t, b)
	brief, cancel := context.WithTimeout(t.Context(), 100*time.Millisecond)
	defer cancel()
	if _, err := b.Open(brief, backend.Setup{}); !errors.Is(err, context.DeadlineExceeded) {
		t.Fatalf("a second world beside the first: %v", err)
	}
	first.End()
	if second := Open(t, b); second.Namespace() == first.Namespace() {
		t.Error("two runs had one namespace")
	}
}

// Eventually fails the test unless a condition comes to hold within five minutes.
func Eventually(t *testing.T, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !condition(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("timed out waiting until %s", what)
		}
	}
}
