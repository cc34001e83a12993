package foo

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	kubefake "k8s.io/client-go/kubernetes/fake"
	"k8s.io/client-go/rest"
	clienttesting "k8s.io/client-go/testing"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"

	foov1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	foofake "github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned/fake"
	fooinformers "github.com/rehearse/rehearse/controllers/foo/generated/informers"
	"github.com/rehearse/rehearse/controllers/foo/internal/desired"
	"github.com/rehearse/rehearse/fakes"
)

const namespace = "default"

var web = cache.NewObjectName(namespace, "web")

// fixture is a controller on fake clientsets. Its informers are not started, so its caches lag
// until the test calls catchUp.
type fixture struct {
	*controller
	t      *testing.T
	kube   *kubefake.Clientset
	custom *foofake.Clientset
	config *rest.Config
	events chan string
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	recorder := record.NewFakeRecorder(10)
	f := &fixture{t: t, kube: kubefake.NewClientset(), custom: foofake.NewSimpleClientset(), events: recorder.Events}
	cluster, err := fakes.NewCluster(fakes.Options{CRDs: []string{"config/crd/bases"}})
	f.must(err)
	t.Cleanup(cluster.Close)
	f.config = cluster.Config()
	f.must(fakes.Attach(f.config, f.kube, f.custom))
	f.controller = &controller{
		kubeClient: f.kube, fooClient: f.custom, recorder: recorder,
		queue: workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName]()),
	}
	t.Cleanup(f.queue.ShutDown)
	f.must(f.watchFoos(fooinformers.NewSharedInformerFactory(f.custom, 0).Example().V1alpha1().Foos().TypedInformer()))
	f.must(f.watchDeployments(informers.NewSharedInformerFactory(f.kube, 0).Apps().V1().Deployments().TypedInformer()))
	return f
}

func (f *fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) createFoo(name, deploymentName string) *foov1.Foo {
	f.t.Helper()
	foo := &foov1.Foo{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: foov1.FooSpec{DeploymentName: deploymentName, Replicas: new(int32(1))}}
	foo, err := f.custom.ExampleV1alpha1().Foos(namespace).Create(f.t.Context(), foo, metav1.CreateOptions{})
	f.must(err)
	return foo
}

func (f *fixture) editFoo(edit func(*foov1.Foo)) {
	f.t.Helper()
	foos := f.custom.ExampleV1alpha1().Foos(namespace)
	foo, err := foos.Get(f.t.Context(), web.Name, metav1.GetOptions{})
	f.must(err)
	edit(foo)
	_, err = foos.Update(f.t.Context(), foo, metav1.UpdateOptions{})
	f.must(err)
}

func (f *fixture) deleteFoo(cascade metav1.DeletionPropagation) {
	f.t.Helper()
	f.must(f.custom.ExampleV1alpha1().Foos(namespace).Delete(f.t.Context(), web.Name, metav1.DeleteOptions{PropagationPolicy: &cascade}))
}

func (f *fixture) liveDeployments() []appsv1.Deployment {
	f.t.Helper()
	list, err := f.kube.AppsV1().Deployments(namespace).List(f.t.Context(), metav1.ListOptions{})
	f.must(err)
	return list.Items
}

func (f *fixture) editDeployment(edit func(*appsv1.Deployment)) {
	f.t.Helper()
	deployment := &f.liveDeployments()[0]
	edit(deployment)
	_, err := f.kube.AppsV1().Deployments(namespace).Update(f.t.Context(), deployment, metav1.UpdateOptions{})
	f.must(err)
}

func (f *fixture) catchUp() {
	f.t.Helper()
	foos, err := f.custom.ExampleV1alpha1().Foos(namespace).List(f.t.Context(), metav1.ListOptions{})
	f.must(errors.Join(err, f.fooIndex.Replace(pointers(foos.Items), "")))
	f.catchUpDeployments()
}

func (f *fixture) catchUpDeployments() {
	f.t.Helper()
	f.must(f.deploymentIndex.Replace(pointers(f.liveDeployments()), ""))
}

func pointers[T any](items []T) (all []any) {
	for i := range items {
		all = append(all, &items[i])
	}
	return all
}

// pass processes the Foo web once, and checks the writes that it tried, the events that it
// recorded, and whether it is to be retried.
func (f *fixture) pass(want ...string) {
	f.t.Helper()
	f.kube.ClearActions()
	f.custom.ClearActions()
	f.process(f.t.Context(), web)
	var got []string
	for _, action := range slices.Concat(f.kube.Actions(), f.custom.Actions()) {
		if action.GetVerb() != "get" {
			got = append(got, strings.TrimSpace(action.GetVerb()+" "+action.GetResource().Resource+" "+action.GetSubresource()))
		}
	}
	for len(f.events) > 0 {
		got = append(got, <-f.events)
	}
	if f.queue.NumRequeues(web) > 0 {
		got = append(got, retry)
	}
	if !slices.Equal(got, want) {
		f.t.Fatalf("the pass did %q, want %q", got, want)
	}
}

const (
	create, update, remove = "create deployments", "update deployments", "delete deployments"
	status, retry          = "update foos status", "retry"

	synced    = "Normal Synced Foo synced successfully"
	collision = `Warning ErrResourceExists Resource "web" already exists and is not managed by Foo`
)

// syncedFixture has the Foo web and its Deployment, and caches that are up to date.
func syncedFixture(t *testing.T) *fixture {
	t.Helper()
	f := newFixture(t)
	f.createFoo("web", "web")
	f.catchUp()
	f.pass(create, status, synced)
	f.catchUp()
	return f
}

func TestASecondPassDoesNothing(t *testing.T) { syncedFixture(t).pass() }

func TestAFooThatIsGoneIsNoError(t *testing.T) {
	f := syncedFixture(t)
	f.deleteFoo(metav1.DeletePropagationBackground)
	f.catchUp()
	f.pass()
	if left := f.liveDeployments(); len(left) != 0 {
		t.Errorf("the garbage collector left %v", left)
	}
}

func TestAnUnusableNameIsReportedOnceAndNotRetried(t *testing.T) {
	f := newFixture(t)
	f.createFoo("web", "")
	f.catchUp()
	f.pass(status, "Warning ErrInvalidDeploymentName spec.deploymentName must be specified")
	f.catchUp()
	f.pass()
}

func TestANamesakesDeploymentIsACollisionAndIsRetried(t *testing.T) {
	f := syncedFixture(t)
	// The finalizer keeps the old Deployment there, still naming a Foo called web as its owner.
	f.editDeployment(func(d *appsv1.Deployment) { d.Finalizers = []string{"example.org/hold"} })
	f.deleteFoo(metav1.DeletePropagationBackground)
	f.createFoo("web", "web")
	f.catchUp()
	f.pass(status, collision, retry)
	f.catchUp()
	f.pass(retry)
}

func TestScalingFromAnOldViewLosesNothing(t *testing.T) {
	f := syncedFixture(t)
	f.editFoo(func(foo *foov1.Foo) { foo.Spec.Replicas = new(int32(3)) })
	f.catchUp()
	f.editDeployment(func(d *appsv1.Deployment) { d.Labels["team"] = "checkout" })
	f.pass(update, retry)
	if cached, _ := f.deployments.Deployments(namespace).Get("web"); *cached.Spec.Replicas != 1 {
		t.Error("the cached Deployment was changed in place")
	}
	f.catchUp()
	f.pass(update, status, synced)
	if got := f.liveDeployments()[0]; *got.Spec.Replicas != 3 || got.Labels["team"] != "checkout" {
		t.Errorf("got %d replicas and the labels %v", *got.Spec.Replicas, got.Labels)
	}
}

func TestAnOldViewOfAFooBringsNoDeploymentBack(t *testing.T) {
	for name, change := range map[string]func(*fixture){
		"deleted": func(f *fixture) { f.deleteFoo(metav1.DeletePropagationBackground) },
		"terminating": func(f *fixture) {
			f.editFoo(func(foo *foov1.Foo) { foo.Finalizers = []string{"example.org/hold"} })
			f.deleteFoo(metav1.DeletePropagationForeground)
		},
		"recreated": func(f *fixture) {
			f.deleteFoo(metav1.DeletePropagationBackground)
			f.createFoo("web", "web")
		},
		"renamed": func(f *fixture) {
			f.editFoo(func(foo *foov1.Foo) { foo.Spec.DeploymentName = "shop" })
			f.catchUp()
			f.pass(create, remove, status, synced)
			f.catchUp()
			f.editFoo(func(foo *foov1.Foo) { foo.Spec.DeploymentName = "" })
			f.must(f.kube.AppsV1().Deployments(namespace).Delete(f.t.Context(), "shop", metav1.DeleteOptions{}))
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := syncedFixture(t)
			change(f)
			f.catchUpDeployments()
			f.pass(retry)
		})
	}
}

func TestARenameSparesADeploymentThatWasJustReleased(t *testing.T) {
	f := syncedFixture(t)
	f.editFoo(func(foo *foov1.Foo) { foo.Spec.DeploymentName = "shop" })
	f.catchUp()
	f.editDeployment(func(d *appsv1.Deployment) { d.OwnerReferences = nil })
	f.pass(create, remove, retry)
	if got := f.liveDeployments(); len(got) != 2 {
		t.Errorf("there are %d Deployments, want both", len(got))
	}
}

func TestAFailedWriteIsRetried(t *testing.T) {
	f := newFixture(t)
	f.createFoo("web", "web")
	f.catchUp()
	f.kube.PrependReactor("create", "deployments", func(clienttesting.Action) (bool, runtime.Object, error) {
		return true, nil, errors.New("over quota")
	})
	f.pass(create, retry)
}

func TestLongNamesGetLabelsOfTheirOwn(t *testing.T) {
	f := newFixture(t)
	stem := strings.Repeat("a", 51) + "." + strings.Repeat("b", 200)
	for _, end := range []string{"x", "y"} {
		f.createFoo(stem+end, end)
		f.catchUp()
		_, err := f.sync(t.Context(), cache.NewObjectName(namespace, stem+end))
		f.must(err)
	}
	if got := f.liveDeployments(); got[0].Labels["controller"] == got[1].Labels["controller"] {
		t.Errorf("both select %v", got[0].Labels)
	}
}

func TestWhatADeploymentWakes(t *testing.T) {
	f := newFixture(t)
	owned := desired.NewDeployment(f.createFoo("owner", "elsewhere"))
	owned.Name, owned.ResourceVersion = "web", "1"
	f.createFoo("claimant", "web")
	f.catchUp()
	changed, foreign := owned.DeepCopy(), owned.DeepCopy()
	changed.ResourceVersion, foreign.OwnerReferences[0].APIVersion = "2", "other.example.org/v1"
	tombstone := &cache.DeletedFinalStateUnknown{Key: web.String()}

	handler := f.deploymentHandler()
	type deleted = cache.DeletedObject[*appsv1.Deployment]
	for name, test := range map[string]struct {
		deliver func()
		want    string
	}{
		"an add":              {func() { handler.AddFunc(owned) }, "owner claimant"},
		"a change":            {func() { handler.UpdateFunc(owned, changed) }, "owner claimant"},
		"a resync":            {func() { handler.UpdateFunc(owned, owned) }, ""},
		"a tombstone":         {func() { handler.DeleteFunc(deleted{OptionalObj: owned, FinalStateUnknown: tombstone}) }, "owner claimant"},
		"an empty tombstone":  {func() { handler.DeleteFunc(deleted{FinalStateUnknown: tombstone}) }, "claimant"},
		"another group's Foo": {func() { handler.AddFunc(foreign) }, "claimant"},
	} {
		test.deliver()
		var woken []string
		for f.queue.Len() > 0 {
			key, _ := f.queue.Get()
			woken = append(woken, key.Name)
			f.queue.Done(key)
		}
		if got := strings.Join(woken, " "); got != test.want {
			t.Errorf("%s woke %q, want %q", name, got, test.want)
		}
	}
}

func TestRunWaitsForTheDeploymentCacheAndLeavesNoGoroutine(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		f.createFoo("web", "web")
		listable := time.Now().Add(time.Minute)
		f.config.Wrap(func(next http.RoundTripper) http.RoundTripper { return slowReads{next, listable} })
		ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
		defer stop()
		f.must(Run(ctx, kubernetes.NewForConfigOrDie(f.config), f.custom, Options{Workers: 2}))
		if got := f.liveDeployments(); len(got) != 1 || got[0].CreationTimestamp.Time.Before(listable) {
			t.Errorf("want one Deployment, made once they could be listed; got %v", got)
		}
	})
}

// slowReads answers no GET before a given time.
type slowReads struct {
	next  http.RoundTripper
	until time.Time
}

func (s slowReads) RoundTrip(request *http.Request) (*http.Response, error) {
	if request.Method == http.MethodGet {
		time.Sleep(time.Until(s.until))
	}
	return s.next.RoundTrip(request)
}
