package tutorial

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/client-go/tools/record"
	"k8s.io/client-go/util/workqueue"

	"github.com/rehearse/rehearse"
	examplev1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	"github.com/rehearse/rehearse/controllers/foo/config"
	"github.com/rehearse/rehearse/controllers/foo/generated/clientset/versioned"
	fooinformers "github.com/rehearse/rehearse/controllers/foo/generated/informers"
	foolisters "github.com/rehearse/rehearse/controllers/foo/generated/listers/example/v1alpha1"
)

// Foo is the controller named foo-tutorial. It ships no role.
func Foo() rehearse.Controller {
	return rehearse.Controller{Name: "foo-tutorial", FS: config.FS, CRDs: []string{"crd/bases"}, Start: startFoo}
}

type fooController struct {
	kube        kubernetes.Interface
	example     versioned.Interface
	foos        foolisters.FooLister
	deployments appslisters.DeploymentLister
	events      record.EventRecorder
	queue       workqueue.TypedRateLimitingInterface[cache.ObjectName]
}

func startFoo(ctx context.Context, env rehearse.Env) error {
	const resync = 30 * time.Second
	kube, kubeErr := kubernetes.NewForConfig(env.Config)
	example, exampleErr := versioned.NewForConfig(env.Config)
	scheme := runtime.NewScheme()
	if err := errors.Join(kubeErr, exampleErr, examplev1.AddToScheme(scheme)); err != nil {
		return err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: kube.CoreV1().Events("")})

	foos := fooinformers.NewSharedInformerFactoryWithOptions(example, resync, fooinformers.WithTransform(env.GuardCache)).Example().V1alpha1().Foos()
	deployments := informers.NewSharedInformerFactoryWithOptions(kube, resync, informers.WithTransform(env.GuardCache)).Apps().V1().Deployments()
	c := &fooController{
		kube: kube, example: example, foos: foos.Lister(), deployments: deployments.Lister(),
		events: broadcaster.NewRecorder(scheme, corev1.EventSource{Component: "foo-tutorial"}),
		queue:  workqueue.NewTypedRateLimitingQueue(workqueue.DefaultTypedControllerRateLimiter[cache.ObjectName]()),
	}
	context.AfterFunc(ctx, c.queue.ShutDown)
	_, fooErr := foos.Informer().AddEventHandler(onEveryEvent(c.enqueue))
	_, deploymentErr := deployments.Informer().AddEventHandler(onEveryEvent(c.enqueueOwner))
	if err := errors.Join(fooErr, deploymentErr); err != nil {
		return err
	}
	go foos.Informer().RunWithContext(ctx)
	go deployments.Informer().RunWithContext(ctx)

	// Shortcut: it waits for the Foos, and not for the Deployments.
	cache.WaitForCacheSync(ctx.Done(), foos.Informer().HasSynced)
	for {
		name, closed := c.queue.Get()
		if closed {
			return nil
		}
		if err := c.sync(ctx, name); err != nil {
			env.Logger.Error(err, "sync failed", "foo", name)
			c.queue.AddRateLimited(name)
		} else {
			c.queue.Forget(name)
		}
		c.queue.Done(name)
	}
}

func onEveryEvent(handle func(metav1.Object)) cache.ResourceEventHandler {
	unwrap := func(item any) {
		if tombstone, isTombstone := item.(cache.DeletedFinalStateUnknown); isTombstone {
			item = tombstone.Obj
		}
		if object, isObject := item.(metav1.Object); isObject {
			handle(object)
		}
	}
	return cache.ResourceEventHandlerFuncs{AddFunc: unwrap, UpdateFunc: func(_, item any) { unwrap(item) }, DeleteFunc: unwrap}
}

func (c *fooController) enqueue(foo metav1.Object) { c.queue.Add(cache.MetaObjectToName(foo)) }

func (c *fooController) enqueueOwner(deployment metav1.Object) {
	// Shortcut: any group's Foo of that name will do.
	if owner := metav1.GetControllerOf(deployment); owner != nil && owner.Kind == "Foo" {
		c.queue.Add(cache.NewObjectName(deployment.GetNamespace(), owner.Name))
	}
}

func (c *fooController) sync(ctx context.Context, name cache.ObjectName) error {
	foo, err := c.foos.Foos(name.Namespace).Get(name.Name)
	if apierrors.IsNotFound(err) || err == nil && foo.Spec.DeploymentName == "" {
		return nil
	}
	if err != nil {
		return err
	}

	// Shortcuts: it does not ask whether the Foo is being deleted, and does not look for a
	// Deployment under an earlier name.
	writer := c.kube.AppsV1().Deployments(foo.Namespace)
	deployment, err := c.deployments.Deployments(foo.Namespace).Get(foo.Spec.DeploymentName)
	if apierrors.IsNotFound(err) {
		deployment, err = writer.Create(ctx, deploymentFor(foo), metav1.CreateOptions{})
	}
	if err != nil {
		return err
	}
	if !metav1.IsControlledBy(deployment, foo) {
		// Shortcut: status says nothing of the collision.
		message := fmt.Sprintf("Resource %q already exists and is not managed by Foo", deployment.Name)
		c.events.Event(foo, corev1.EventTypeWarning, examplev1.ReasonResourceExists, message)
		return errors.New(message)
	}
	if foo.Spec.Replicas != nil && *foo.Spec.Replicas != *deployment.Spec.Replicas {
		// Shortcut: this replaces the whole Deployment, whatever others have added to it.
		if deployment, err = writer.Update(ctx, deploymentFor(foo), metav1.UpdateOptions{}); err != nil {
			return err
		}
	}

	// Shortcut: a write and an Event on every pass.
	foo = foo.DeepCopy()
	foo.Status.AvailableReplicas = deployment.Status.AvailableReplicas
	if _, err := c.example.ExampleV1alpha1().Foos(foo.Namespace).UpdateStatus(ctx, foo, metav1.UpdateOptions{}); err != nil {
		return err
	}
	c.events.Event(foo, corev1.EventTypeNormal, examplev1.ReasonSynced, "Foo synced successfully")
	return nil
}

func deploymentFor(foo *examplev1.Foo) *appsv1.Deployment {
	deployment := &appsv1.Deployment{}
	deployment.Namespace, deployment.Name = foo.Namespace, foo.Spec.DeploymentName
	deployment.OwnerReferences = append(deployment.OwnerReferences, *metav1.NewControllerRef(foo, examplev1.SchemeGroupVersion.WithKind("Foo")))
	// Shortcut: a name may be longer than a label's value can be.
	pods := &deployment.Spec.Template
	pods.Labels = map[string]string{"app": "nginx", "controller": foo.Name}
	pods.Spec.Containers = []corev1.Container{{Name: "nginx", Image: "nginx:latest"}}
	deployment.Spec.Replicas, deployment.Spec.Selector = foo.Spec.Replicas, metav1.SetAsLabelSelector(pods.Labels)
	return deployment
}
