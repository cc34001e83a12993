// Package foo is the client-go controller for Foos: it keeps an nginx Deployment for each.
package foo

import (
	"context"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"
	"k8s.io/klog/v2"

	foov1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	"github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned"
	"github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned/scheme"
	fooinformers "github.com/rehearse/rehearse/controllers/foo/generated/informers"
	foolisters "github.com/rehearse/rehearse/controllers/foo/generated/listers/example/v1alpha1"
	"github.com/rehearse/rehearse/controllers/foo/internal/desired"
)

// +kubebuilder:rbac:groups=example.com,resources=foos,verbs=get;list;watch
// +kubebuilder:rbac:groups=example.com,resources=foos/status;foos/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=list;watch;create;update;delete
// +kubebuilder:rbac:groups="",resources=events,verbs=create;patch

const (
	resyncPeriod = 30 * time.Second

	// Both indexes are keyed by namespace/name.
	byDeploymentName = "deploymentName"
	byOwner          = "owner"
)

// Options tunes Run. The zero value works.
type Options struct {
	// Workers is how many Foos are synced at once. The default is one.
	Workers int
	// Transform, if set, sees each object before it enters a cache.
	Transform cache.TransformFunc
}

type controller struct {
	kubeClient kubernetes.Interface
	fooClient  versioned.Interface
	recorder   record.EventRecorder
	queue      workqueue.TypedRateLimitingInterface[cache.ObjectName]

	foos            foolisters.FooLister
	fooIndex        cache.TypedIndexer[*foov1.Foo]
	deployments     appslisters.DeploymentLister
	deploymentIndex cache.TypedIndexer[*appsv1.Deployment]
}

// Run syncs the Foos of every namespace until ctx ends, and returns once its workers have stopped.
// It logs to the logger in ctx.
func Run(ctx context.Context, kubeClient kubernetes.Interface, fooClient versioned.Interface, options Options) error {
	broadcaster := record.NewBroadcaster(record.WithContext(context.WithoutCancel(ctx)))
	defer broadcaster.Shutdown()
	broadcaster.StartRecordingToSink(eventSink(kubeClient))

	c := &controller{
		kubeClient: kubeClient,
		fooClient:  fooClient,
		recorder:   broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "foo-controller"}),
		queue: workqueue.NewTypedRateLimitingQueueWithConfig(
			workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName](),
			workqueue.TypedRateLimitingQueueConfig[cache.ObjectName]{Name: "foos"}),
	}
	var workers sync.WaitGroup
	defer workers.Wait()
	defer c.queue.ShutDown()

	kubeFactory := informers.NewSharedInformerFactoryWithOptions(kubeClient, resyncPeriod, informers.WithTransform(options.Transform))
	fooFactory := fooinformers.NewSharedInformerFactoryWithOptions(fooClient, resyncPeriod, fooinformers.WithTransform(options.Transform))
	if err := c.watchFoos(fooFactory.Example().V1alpha1().Foos().TypedInformer()); err != nil {
		return fmt.Errorf("watch Foos: %w", err)
	}
	if err := c.watchDeployments(kubeFactory.Apps().V1().Deployments().TypedInformer()); err != nil {
		return fmt.Errorf("watch Deployments: %w", err)
	}
	kubeFactory.StartWithContext(ctx)
	defer kubeFactory.Shutdown()
	fooFactory.StartWithContext(ctx)
	defer fooFactory.Shutdown()

	// These waits end early only when ctx does.
	if kubeFactory.WaitForCacheSyncWithContext(ctx).Err == nil && fooFactory.WaitForCacheSyncWithContext(ctx).Err == nil {
		klog.FromContext(ctx).Info("Caches are filled; starting workers")
		for range max(options.Workers, 1) {
			workers.Go(func() { c.work(ctx) })
		}
	}
	<-ctx.Done()
	return nil
}

func eventSink(kubeClient kubernetes.Interface) record.EventSink {
	return &typedcorev1.EventSinkImpl{Interface: kubeClient.CoreV1().Events(corev1.NamespaceAll)}
}

func (c *controller) work(ctx context.Context) {
	for {
		name, shutDown := c.queue.Get()
		if shutDown || ctx.Err() != nil {
			return
		}
		c.process(ctx, name)
		c.queue.Done(name)
	}
}

func (c *controller) process(ctx context.Context, name cache.ObjectName) {
	logger := klog.FromContext(ctx).WithValues("foo", name.String())
	retry, err := c.sync(klog.NewContext(ctx, logger), name)
	switch {
	case err == nil && !retry:
		c.queue.Forget(name)
		return
	case desired.IsStale(err):
		logger.V(1).Info("The cache is behind; will retry", "reason", err.Error())
	case err != nil && ctx.Err() == nil:
		logger.Error(err, "Sync failed; will retry")
	}
	c.queue.AddRateLimited(name)
}
