package fakes_test

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"

	appsv1 "k8s.io/api/apps/v1"
	authenticationv1 "k8s.io/api/authentication/v1"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	dynamicfake "k8s.io/client-go/dynamic/fake"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	kubefake "k8s.io/client-go/kubernetes/fake"
	clienttesting "k8s.io/client-go/testing"

	foov1alpha1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	foofake "github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned/fake"
	"github.com/rehearse/rehearse/fakes"
	"github.com/rehearse/rehearse/internal/base/kube"
)

var (
	fooKind = schema.GroupVersionKind{Group: "example.com", Version: "v1alpha1", Kind: "Foo"}
	pods    = corev1.SchemeGroupVersion.WithResource("pods")

	get, create, update = metav1.GetOptions{}, metav1.CreateOptions{}, metav1.UpdateOptions{}
)

func named(name string) metav1.ObjectMeta { return metav1.ObjectMeta{Namespace: "default", Name: name} }

func deployment(name string, replicas int32) *appsv1.Deployment {
	app := map[string]string{"app": name}
	return &appsv1.Deployment{ObjectMeta: named(name), Spec: appsv1.DeploymentSpec{
		Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: app},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: app},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "nginx", Image: "nginx"}}},
		},
	}}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newCluster(t *testing.T, options fakes.Options) *fakes.Cluster {
	t.Helper()
	cluster, err := fakes.NewCluster(options)
	check(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

func newClientset(t *testing.T, objects ...runtime.Object) *kubefake.Clientset {
	t.Helper()
	clientset, err := fakes.NewClientset(newCluster(t, fakes.Options{}).Config(), objects...)
	check(t, err)
	return clientset
}

func TestReactorsComeFirstWheneverTheyWerePrepended(t *testing.T) {
	refused, seen := errors.New("refused"), 0
	clientset := kubefake.NewClientset()
	clientset.PrependReactor("create", "secrets", func(clienttesting.Action) (bool, runtime.Object, error) { return true, nil, refused })
	clientset.PrependWatchReactor("*", clienttesting.DefaultWatchReactor(watch.NewEmptyWatch(), refused))
	check(t, fakes.Attach(newCluster(t, fakes.Options{}).Config(), clientset))
	clientset.PrependReactor("*", "*", func(clienttesting.Action) (bool, runtime.Object, error) {
		seen++
		return false, nil, nil
	})

	if _, err := clientset.CoreV1().Secrets("default").Create(t.Context(), &corev1.Secret{ObjectMeta: named("a")}, create); !errors.Is(err, refused) {
		t.Errorf("creating a Secret: %v", err)
	}
	if _, err := clientset.CoreV1().Secrets("default").Watch(t.Context(), metav1.ListOptions{}); !errors.Is(err, refused) {
		t.Errorf("watching: %v", err)
	}
	made, err := clientset.CoreV1().ConfigMaps("default").Create(t.Context(), &corev1.ConfigMap{ObjectMeta: named("a")}, create)
	check(t, err)
	if made.UID == "" || made.Kind != "" || seen != 2 || len(clientset.Actions()) != 3 {
		t.Errorf("made %+v after %d reactions and %d actions", made, seen, len(clientset.Actions()))
	}
}

func TestSeededObjectsStayAsGiven(t *testing.T) {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "bare", UID: "given"}, Status: corev1.PodStatus{Phase: corev1.PodFailed}}
	labelled := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "shop", Labels: map[string]string{"team": "a"}}}
	clientset := newClientset(t, pod, labelled)

	got, err := clientset.CoreV1().Pods("shop").Get(t.Context(), "bare", get)
	check(t, err)
	if got.UID != "given" || got.Status.Phase != corev1.PodFailed || got.ResourceVersion == "" || got.CreationTimestamp.IsZero() {
		t.Errorf("got %+v", got)
	}
	namespace, err := clientset.CoreV1().Namespaces().Get(t.Context(), "shop", get)
	if check(t, err); namespace.Labels["team"] != "a" {
		t.Errorf("the seeded namespace has labels %v", namespace.Labels)
	}
	if pod.ResourceVersion != "" || len(clientset.Actions()) != 2 {
		t.Errorf("seeding changed its argument or was recorded: %v", clientset.Actions())
	}
}

func TestADependentMayBeAttachedBeforeItsOwner(t *testing.T) {
	cluster, foo, web := newCluster(t, fakes.Options{}), &foov1alpha1.Foo{ObjectMeta: named("web")}, deployment("web", 1)
	web.OwnerReferences = []metav1.OwnerReference{*metav1.NewControllerRef(foo, fooKind)}
	clientset, err := fakes.NewClientset(cluster.Config(), web)
	check(t, err)
	foos := foofake.NewSimpleClientset(foo)
	check(t, fakes.Attach(cluster.Config(), foos))

	foo, err = foos.ExampleV1alpha1().Foos("default").Get(t.Context(), "web", get)
	check(t, err)
	web, err = clientset.AppsV1().Deployments("default").Get(t.Context(), "web", get)
	if check(t, err); foo.UID == "" || !metav1.IsControlledBy(web, foo) {
		t.Errorf("Foo %q does not control %+v", foo.UID, web.OwnerReferences)
	}
}

func TestCustomKindsWithAndWithoutACRD(t *testing.T) {
	for name, crds := range map[string][]string{"with": {"../controllers/foo/config/crd"}, "without": nil} {
		t.Run(name, func(t *testing.T) {
			clientset := foofake.NewSimpleClientset()
			check(t, fakes.Attach(newCluster(t, fakes.Options{CRDs: crds}).Config(), clientset))
			foos := clientset.ExampleV1alpha1().Foos("default")
			given := &foov1alpha1.Foo{ObjectMeta: named("web"), Spec: foov1alpha1.FooSpec{DeploymentName: "web"}, Status: foov1alpha1.FooStatus{AvailableReplicas: 1}}
			foo, err := foos.Create(t.Context(), given, create)
			if check(t, err); foo.Status.AvailableReplicas != 0 {
				t.Error("a create set the status")
			}
			foo.Status.AvailableReplicas, foo.Spec.DeploymentName = 2, "other"
			foo, err = foos.UpdateStatus(t.Context(), foo, update)
			if check(t, err); foo.Status.AvailableReplicas != 2 || foo.Spec.DeploymentName != "web" || foo.Generation != 1 {
				t.Errorf("after a status update: %+v", foo)
			}
			foo.Spec.Replicas = new(int32(-1))
			if _, err := foos.Update(t.Context(), foo, update); apierrors.IsInvalid(err) != (crds != nil) {
				t.Errorf("an update against the schema: %v", err)
			}
		})
	}
}

func TestTrackerSharesTheStore(t *testing.T) {
	clientset := newClientset(t)
	tracker, pod := clientset.Tracker(), &corev1.Pod{ObjectMeta: named("a")}
	check(t, tracker.Add(&corev1.PodList{Items: []corev1.Pod{*pod}}))
	if err := tracker.Create(pods, pod, "default"); !apierrors.IsAlreadyExists(err) {
		t.Errorf("creating it again: %v", err)
	}
	pod.Status.Phase = corev1.PodRunning
	check(t, tracker.Update(pods, pod, "default"))
	running, err := clientset.CoreV1().Pods("").List(t.Context(), metav1.ListOptions{FieldSelector: "status.phase=Running"})
	if check(t, err); len(running.Items) != 1 {
		t.Fatalf("%d pods run", len(running.Items))
	}
	stored, err := tracker.Get(pods, "default", "a")
	if check(t, err); stored.(*corev1.Pod).UID != running.Items[0].UID {
		t.Error("the tracker and the clientset see different pods")
	}
	check(t, tracker.Delete(pods, "default", "a"))
	if err := tracker.Update(pods, pod, "default"); !apierrors.IsNotFound(err) {
		t.Errorf("updating a deleted pod: %v", err)
	}
	if len(clientset.Actions()) != 1 {
		t.Errorf("the tracker's calls were recorded: %v", clientset.Actions())
	}
}

func TestSubresourcesAndOtherVerbs(t *testing.T) {
	ctx := t.Context()
	clientset := newClientset(t, deployment("web", 1), &corev1.ServiceAccount{ObjectMeta: named("robot")},
		&corev1.Pod{ObjectMeta: named("a"), Spec: deployment("a", 1).Spec.Template.Spec})
	core, deployments := clientset.CoreV1(), clientset.AppsV1().Deployments("default")

	scale, err := deployments.GetScale(ctx, "web", get)
	check(t, err)
	scale.Spec.Replicas = 4
	_, err = deployments.UpdateScale(ctx, "web", scale, update)
	check(t, err)
	if web, _ := deployments.Get(ctx, "web", get); *web.Spec.Replicas != 4 || web.Generation != 2 {
		t.Errorf("after scaling: %d replicas at generation %d", *web.Spec.Replicas, web.Generation)
	}
	token, err := core.ServiceAccounts("default").CreateToken(ctx, "robot", &authenticationv1.TokenRequest{}, create)
	if check(t, err); token.Status.Token == "" {
		t.Error("no token")
	}
	review, err := clientset.AuthorizationV1().SelfSubjectAccessReviews().Create(ctx, &authorizationv1.SelfSubjectAccessReview{
		Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "get", Resource: "pods"}},
	}, create)
	if check(t, err); !review.Status.Allowed {
		t.Error("access was denied")
	}
	if logs, err := core.Pods("default").GetLogs("a", &corev1.PodLogOptions{}).DoRaw(ctx); string(logs) != "fake logs" {
		t.Errorf("logs %q, %v", logs, err)
	}
	check(t, core.Pods("default").EvictV1(ctx, &policyv1.Eviction{ObjectMeta: named("a")}))
	if _, err := core.Pods("default").Get(ctx, "a", get); !apierrors.IsNotFound(err) {
		t.Errorf("an evicted pod: %v", err)
	}

	apply := func(manager, value string) error {
		_, err := core.ConfigMaps("new").Apply(ctx, applycorev1.ConfigMap("a", "new").WithData(map[string]string{"k": value}), metav1.ApplyOptions{FieldManager: manager})
		return err
	}
	if check(t, apply("one", "1")); !apierrors.IsConflict(apply("two", "2")) {
		t.Error("a second manager took a field without force")
	}
	check(t, core.ConfigMaps("new").DeleteCollection(ctx, metav1.DeleteOptions{}, metav1.ListOptions{}))
	if left, _ := core.ConfigMaps("new").List(ctx, metav1.ListOptions{}); len(left.Items) != 0 {
		t.Errorf("%d ConfigMaps are left", len(left.Items))
	}
	check(t, core.Namespaces().Delete(ctx, "new", metav1.DeleteOptions{}))
	if err := apply("one", "1"); !apierrors.IsNotFound(err) {
		t.Errorf("writing to a deleted namespace: %v", err)
	}
}

func TestInformersFollowSelectorsAndLeaveNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		clientset := newClientset(t)
		factory := informers.NewSharedInformerFactoryWithOptions(clientset, 0,
			informers.WithTweakListOptions(func(options *metav1.ListOptions) { options.LabelSelector = "shown" }))
		lister := factory.Core().V1().ConfigMaps().Lister()
		ctx, stop := context.WithCancel(t.Context())
		defer factory.Shutdown()
		defer stop()
		factory.Start(ctx.Done())
		factory.WaitForCacheSync(ctx.Done())

		// client-go's watcher panics at 100 unread events.
		for i := range 300 {
			configMap := &corev1.ConfigMap{ObjectMeta: named("n" + strconv.Itoa(i))}
			configMap.Labels = map[string]string{[]string{"shown", "hidden"}[i%2]: ""}
			_, err := clientset.CoreV1().ConfigMaps("default").Create(ctx, configMap, create)
			check(t, err)
		}
		synctest.Wait()
		if cached, _ := lister.List(labels.Everything()); len(cached) != 150 {
			t.Errorf("the informer holds %d objects", len(cached))
		}
	})
}

type roundTripper func(*http.Request) (*http.Response, error)

func (r roundTripper) RoundTrip(request *http.Request) (*http.Response, error) { return r(request) }

func TestAnyOtherServerGetsOrdinaryRequests(t *testing.T) {
	config := newCluster(t, fakes.Options{}).Config()
	server, methods := config.Transport, []string(nil)
	config.Transport = roundTripper(func(request *http.Request) (*http.Response, error) {
		if !kube.LockHeld(request.Context()) {
			t.Errorf("%s is not marked as holding a lock", request.URL)
		}
		methods = append(methods, request.Method)
		return server.RoundTrip(request)
	})
	web := deployment("web", 1)
	web.Status.Replicas = 1
	clientset, err := fakes.NewClientset(config, web)
	check(t, err)
	web, err = clientset.AppsV1().Deployments("default").Get(t.Context(), "web", get)
	if check(t, err); web.Status.Replicas != 1 || !slices.Equal(methods, []string{"POST", "PUT", "GET"}) {
		t.Errorf("status %+v after %v", web.Status, methods)
	}
}

func TestWithoutWorkloadsNothingElseWrites(t *testing.T) {
	client := kubernetes.NewForConfigOrDie(newCluster(t, fakes.Options{}).Config())
	web, err := client.AppsV1().Deployments("default").Create(t.Context(), deployment("web", 1), create)
	check(t, err)
	web.Spec.Paused = true
	_, err = client.AppsV1().Deployments("default").Update(t.Context(), web, update)
	check(t, err)
	if sets, _ := client.AppsV1().ReplicaSets("").List(t.Context(), metav1.ListOptions{}); len(sets.Items) != 0 {
		t.Errorf("%d ReplicaSets were made", len(sets.Items))
	}
}

func TestMistakesAreNamed(t *testing.T) {
	config := newCluster(t, fakes.Options{}).Config()
	_, missingPath := fakes.NewCluster(fakes.Options{CRDs: []string{"no/such/folder"}})
	_, noNamespace := fakes.NewClientset(config, &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "a"}})
	_, foreignType := fakes.NewClientset(config, &foov1alpha1.Foo{ObjectMeta: named("a")})
	for want, err := range map[string]error{
		"no/such/folder":              missingPath,
		"lacks a name or a namespace": noNamespace,
		"no client for":               foreignType,
		"attached already":            fakes.Attach(config, newClientset(t)),
		"no typed clients":            fakes.Attach(config, dynamicfake.NewSimpleDynamicClient(runtime.NewScheme())),
		"not a fake clientset":        fakes.Attach(config, nil),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q in it", err, want)
		}
	}
}
