//go:build envtest

package envtest

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/rehearse/rehearse/internal/backend"
	"github.com/rehearse/rehearse/internal/backend/remote/remotetest"
	"github.com/rehearse/rehearse/internal/base/kube"
)

func start(t *testing.T, b backend.Backend) backend.Backend {
	t.Helper()
	if err := b.Start(t.Context()); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := errors.Join(b.Stop(), b.Stop()); err != nil {
			t.Error(err)
		}
	})
	return b
}

func TestBackend(t *testing.T) {
	crashIfAsked(t)
	b := start(t, Backend(Options{}))
	remotetest.Contract(t, b)

	t.Run("a CRD is reused until another of its name comes", func(t *testing.T) {
		colored, sized := remotetest.Widgets("color"), remotetest.Widgets("size")
		uid := func(r *remotetest.Run) string {
			defer r.End()
			crd, err := r.Client.Get(t.Context(), r.Resource("crd"), "", colored.Name)
			r.Must(err)
			return string(crd.GetUID())
		}
		first := remotetest.Open(t, b, colored)
		first.Create("widget", `{metadata: {name: w, finalizers: [example.com/hold]}, spec: {color: red}}`)
		installed := uid(first)
		if uid(remotetest.Open(t, b, colored)) != installed || uid(remotetest.Open(t, b, colored.DeepCopy())) != installed {
			t.Error("an equal CRD was installed again")
		}
		other := remotetest.Open(t, b, sized)
		if widget := other.Create("widget", `{metadata: {name: w}, spec: {size: big}}`); len(other.Events(widget)) != 1 {
			t.Errorf("changes of the replaced kind: %v", other.Events(widget))
		}
	})

	t.Run("a run's change to a CRD is undone", func(t *testing.T) {
		widgets := remotetest.Widgets("size")
		first := remotetest.Open(t, b, widgets)
		first.Create("widget", `metadata: {name: w, finalizers: [example.com/hold]}`)
		crd, err := first.Client.Get(t.Context(), first.Resource("crd"), "", widgets.Name)
		first.Must(err)
		first.Merge(crd, `{"spec":{"conversion":{"strategy":"Webhook",
			"webhook":{"conversionReviewVersions":["v1"],"clientConfig":{"url":"https://127.0.0.1:1"}}}}}`)
		if later := first.Create("widget", `metadata: {name: later}`); len(first.Events(later)) != 1 {
			t.Errorf("changes after the CRD changed: %v", first.Events(later))
		}
		first.End()

		second := remotetest.Open(t, b, widgets)
		crd, err = second.Client.Get(t.Context(), second.Resource("crd"), "", widgets.Name)
		second.Must(err)
		if conversion := crd.Object["spec"].(map[string]any)["conversion"].(map[string]any); conversion["strategy"] != "None" {
			t.Errorf("conversion is %v", conversion)
		}
	})

	t.Run("a custom kind is reported at its storage version", func(t *testing.T) {
		widgets := remotetest.Widgets("size")
		preferred := widgets.Spec.Versions[0]
		preferred.Name, preferred.Storage = "v2", false
		widgets.Spec.Versions = append(widgets.Spec.Versions, preferred)
		r := remotetest.Open(t, b, widgets)
		written := r.Create("widgets.v2.test.example.com", `metadata: {name: w}`)
		if reported := r.Reported("Widget")[0]; reported.GetAPIVersion() != "test.example.com/v1" || reported.GetUID() != written.GetUID() {
			t.Errorf("reported: %v", reported)
		}
	})

	t.Run("a kind that the run defines is followed and removed", func(t *testing.T) {
		r := remotetest.Open(t, b)
		crd := r.Create("crd", `
metadata: {name: gadgets.test.example.com}
spec:
  group: test.example.com
  scope: Namespaced
  names: {kind: Gadget, plural: gadgets}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`)
		gadgets := kube.Resource{Group: "test.example.com", Version: "v1", Kind: "Gadget", Plural: "gadgets", Namespaced: true}
		gadget := &kube.Object{Object: map[string]any{"apiVersion": gadgets.APIVersion(), "kind": gadgets.Kind}}
		gadget.SetNamespace(r.Namespace())
		gadget.SetName("g")
		gadget.SetFinalizers([]string{"example.com/hold"})
		remotetest.Eventually(t, "the kind is served", func() bool {
			_, err := r.Client.Create(t.Context(), gadgets, gadget)
			return err == nil
		})
		if len(r.Reported("Gadget")) != 1 {
			t.Error("the gadget was not reported")
		}
		r.End()
		if remotetest.Open(t, b).Exists(crd) {
			t.Error("the CRD stays")
		}
	})

	t.Run("protobuf writes and both Event APIs are understood", func(t *testing.T) {
		r := remotetest.Open(t, b)
		clients, err := kubernetes.NewForConfigAndClient(
			&rest.Config{Host: kube.Host, ContentConfig: rest.ContentConfig{ContentType: runtime.ContentTypeProtobuf}},
			&http.Client{Transport: r.Transport()})
		r.Must(err)
		_, err = clients.RbacV1().ClusterRoles().Create(t.Context(), &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{GenerateName: "made-"}}, metav1.CreateOptions{})
		r.Must(err)
		_, err = clients.EventsV1().Events(r.Namespace()).Create(t.Context(), &eventsv1.Event{
			ObjectMeta: metav1.ObjectMeta{Name: "e"}, EventTime: metav1.NowMicro(), Type: "Normal", Reason: "Tried", Action: "Try",
			ReportingController: "example.com/test", ReportingInstance: "one", Regarding: corev1.ObjectReference{Namespace: r.Namespace()},
		}, metav1.CreateOptions{})
		r.Must(err)
		roles, events := r.Reported("ClusterRole"), r.Reported("Event")
		if len(roles) != 1 || len(events) != 1 || events[0].GetAPIVersion() != "v1" {
			t.Fatalf("reported: %v and %v", roles, events)
		}
		r.End()
		if next := remotetest.Open(t, b); next.Exists(roles[0]) || next.Exists(events[0]) {
			t.Error("the role or the event stays")
		}
	})
}

func TestStartFailures(t *testing.T) {
	assets, scratch := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", scratch)
	t.Setenv("KUBEBUILDER_ASSETS", assets)
	install := func(script string) {
		for _, name := range []string{"etcd", "kube-apiserver"} {
			if err := os.WriteFile(filepath.Join(assets, name), []byte("#!/bin/sh\n[ $1 = --help ] && exit\n"+script), 0o755); err != nil {
				t.Fatal(err)
			}
		}
	}

	install("echo out of cheese; exit 1")
	if err := Backend(Options{}).Start(t.Context()); err == nil || !strings.Contains(err.Error(), "out of cheese") {
		t.Errorf("a server that exits: %v", err)
	}

	running := filepath.Join(assets, "running")
	install("touch " + running + "; exec sleep 600")
	ctx, interrupt := context.WithCancel(t.Context())
	failure := make(chan error)
	go func() { failure <- Backend(Options{}).Start(ctx) }()
	remotetest.Eventually(t, "the server runs", func() bool { _, err := os.Stat(running); return err == nil })
	interrupt()
	if err := <-failure; !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted start: %v", err)
	}
	if left, _ := os.ReadDir(scratch); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
