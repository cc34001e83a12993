package apiserver_test

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/base/kube"
)

var crds = []*apiextensionsv1.CustomResourceDefinition{parse[apiextensionsv1.CustomResourceDefinition](`
metadata: {name: foos.example.com}
spec:
  group: example.com
  scope: Namespaced
  names: {kind: Foo, plural: foos}
  versions:
  - name: v1
    served: true
    storage: true
    subresources: {status: {}}
    schema:
      openAPIV3Schema:
        type: object
        properties:
          spec:
            type: object
            properties:
              deploymentName: {type: string}
              replicas: {type: integer, default: 1, minimum: 0}
              free: {type: object, x-kubernetes-preserve-unknown-fields: true}
          status:
            type: object
            properties:
              availableReplicas: {type: integer}
`)}

var foos, _ = apiserver.Catalog(crds).ForKind(schema.GroupKind{Group: "example.com", Kind: "Foo"})

func parse[T any](text string) *T {
	value := new(T)
	if err := yaml.UnmarshalStrict([]byte(text), value); err != nil {
		panic(err)
	}
	return value
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func start(t testing.TB, options apiserver.Options) *apiserver.Server {
	options.CRDs = crds
	server := must(apiserver.New(options))
	t.Cleanup(server.Close)
	return server
}

func clientset(server *apiserver.Server, contentType string) *kubernetes.Clientset {
	return kubernetes.NewForConfigOrDie(&rest.Config{
		Host: "http://" + kube.Host, Transport: server, QPS: -1, ContentConfig: rest.ContentConfig{ContentType: contentType},
	})
}

func newFoo(name string) *kube.Object {
	return &kube.Object{Object: map[string]any{
		"apiVersion": "example.com/v1", "kind": "Foo",
		"metadata": map[string]any{"name": name, "namespace": "default"}, "spec": map[string]any{"deploymentName": name},
	}}
}

func newDeployment(name string) *appsv1.Deployment {
	labels := map[string]string{"app": "nginx", "controller": name}
	return &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: appsv1.DeploymentSpec{
		Selector: &metav1.LabelSelector{MatchLabels: labels},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: labels},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "nginx", Image: "nginx:1"}}},
		},
	}}
}

func mergePatch(body string) kube.Patch {
	return kube.Patch{Type: types.MergePatchType, Body: []byte(body)}
}

// The bubble fails the test if a goroutine is left, and stalls if one blocks on anything outside it.
func TestAnInformerFollowsWritesInABubble(t *testing.T) {
	for _, contentType := range []string{runtime.ContentTypeJSON, runtime.ContentTypeProtobuf} {
		synctest.Test(t, func(t *testing.T) {
			ctx := t.Context()
			client := clientset(start(t, apiserver.Options{}), contentType).AppsV1().Deployments("default")
			first := must(client.Create(ctx, newDeployment("first"), metav1.CreateOptions{}))
			informer := cache.NewSharedInformer(&cache.ListWatch{
				ListWithContextFunc: func(ctx context.Context, options metav1.ListOptions) (runtime.Object, error) {
					t.Error("the informer fell back on a list")
					return client.List(ctx, options)
				},
				WatchFuncWithContext: client.Watch,
			}, &appsv1.Deployment{}, 0)
			go informer.RunWithContext(ctx)
			synctest.Wait()
			if keys := informer.GetStore().ListKeys(); len(keys) != 1 || !informer.HasSynced() {
				t.Fatalf("%s: the informer starts with %v", contentType, keys)
			}
			must(client.Create(ctx, newDeployment("second"), metav1.CreateOptions{}))
			time.Sleep(time.Hour)
			must(0, client.Delete(ctx, first.Name, metav1.DeleteOptions{}))
			synctest.Wait()
			if keys := informer.GetStore().ListKeys(); len(keys) != 1 || keys[0] != "default/second" {
				t.Errorf("%s: the informer ends with %v", contentType, keys)
			}
			if list := must(client.List(ctx, metav1.ListOptions{})); len(list.Items) != 1 || list.Items[0].Name != "second" {
				t.Errorf("%s: the list is %v", contentType, list.Items)
			}
		})
	}
}

func TestEachChangeIsReportedBeforeItsRequestReturns(t *testing.T) {
	var changes []kube.Change
	ctx := t.Context()
	client := &kube.Client{Manager: "test", Transport: start(t, apiserver.Options{OnChange: func(change kube.Change) { changes = append(changes, change) }})}
	expect := func(step string, want watch.EventType, generation int64) {
		t.Helper()
		if want == "" && len(changes) > 0 || want != "" && (len(changes) != 1 || changes[0].Type != want || changes[0].Object.GetGeneration() != generation) {
			t.Fatalf("%s: got %v, want %q at generation %d", step, changes, want, generation)
		}
		changes = nil
	}
	created := must(client.Create(ctx, foos, newFoo("web")))
	expect("create", watch.Added, 1)
	must(client.Update(ctx, foos, created, ""))
	expect("an update that changes nothing", "", 0)
	must(client.Patch(ctx, foos, "default", "web", kube.Patch{Type: types.ApplyPatchType, Body: []byte(
		`{apiVersion: example.com/v1, kind: Foo, metadata: {name: web, finalizers: [example.com/hold]}, spec: {replicas: 2}}`)}))
	expect("apply", watch.Modified, 2)
	if _, err := client.Update(ctx, foos, created, ""); !apierrors.IsConflict(err) {
		t.Fatalf("a stale update gave %v", err)
	}
	must(client.Patch(ctx, foos, "default", "web", kube.Patch{Type: types.MergePatchType, Subresource: "status", Body: []byte(`{"status":{"availableReplicas":1}}`)}))
	expect("status", watch.Modified, 2)
	must(0, client.Delete(ctx, foos, "default", "web", metav1.DeleteOptions{}))
	expect("delete", watch.Modified, 3)
	must(client.Patch(ctx, foos, "default", "web", mergePatch(`{"metadata":{"finalizers":null}}`)))
	expect("the last finalizer goes", watch.Deleted, 3)
}
