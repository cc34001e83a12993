package foo

import (
	appsv1 "k8s.io/api/apps/v1"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	appslisters "k8s.io/client-go/listers/apps/v1"
	"k8s.io/client-go/tools/cache"

	foov1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	foolisters "github.com/rehearse/rehearse/controllers/foo/generated/listers/example/v1alpha1"
	"github.com/rehearse/rehearse/controllers/foo/internal/desired"
)

func (c *controller) watchFoos(informer cache.TypedSharedIndexInformer[*foov1.Foo]) error {
	c.foos, c.fooIndex = foolisters.NewFooLister(informer.GetIndexer()), informer.GetTypedIndexer()
	err := informer.AddTypedIndexers(cache.TypedIndexers[*foov1.Foo]{
		byDeploymentName: func(foo *foov1.Foo) ([]string, error) {
			return []string{cache.NewObjectName(foo.Namespace, foo.Spec.DeploymentName).String()}, nil
		},
	})
	if err != nil {
		return err
	}
	// A deleted Foo needs no handler: the garbage collector removes its Deployment.
	_, err = informer.AddTypedEventHandler(cache.TypedResourceEventHandlerFuncs[*foov1.Foo]{
		AddFunc:    c.enqueue,
		UpdateFunc: func(_, foo *foov1.Foo) { c.enqueue(foo) },
	})
	return err
}

func (c *controller) watchDeployments(informer cache.TypedSharedIndexInformer[*appsv1.Deployment]) error {
	c.deployments, c.deploymentIndex = appslisters.NewDeploymentLister(informer.GetIndexer()), informer.GetTypedIndexer()
	err := informer.AddTypedIndexers(cache.TypedIndexers[*appsv1.Deployment]{
		byOwner: func(deployment *appsv1.Deployment) ([]string, error) {
			if owner, found := desired.Owner(deployment); found {
				return []string{cache.NewObjectName(deployment.Namespace, owner).String()}, nil
			}
			return nil, nil
		},
	})
	if err != nil {
		return err
	}
	_, err = informer.AddTypedEventHandler(c.deploymentHandler())
	return err
}

func (c *controller) deploymentHandler() cache.TypedResourceEventHandlerFuncs[*appsv1.Deployment] {
	return cache.TypedResourceEventHandlerFuncs[*appsv1.Deployment]{
		AddFunc: func(deployment *appsv1.Deployment) { c.wake(cache.MetaObjectToName(deployment), deployment) },
		UpdateFunc: func(before, after *appsv1.Deployment) {
			if before.ResourceVersion != after.ResourceVersion {
				c.wake(cache.MetaObjectToName(after), after)
			}
		},
		DeleteFunc: func(deleted cache.DeletedObject[*appsv1.Deployment]) {
			c.wake(deleted.GetObjectName(), deleted.OptionalObj)
		},
	}
}

// wake queues the Deployment's owner, and every Foo that asks for its name and so may be waiting
// for it to go. A tombstone can come with no Deployment. Each Foo is queued once: a worker may take
// it at once, and would then sync it twice.
func (c *controller) wake(name cache.ObjectName, deployment *appsv1.Deployment) {
	var queued string
	if deployment != nil {
		if owner, found := desired.Owner(deployment); found {
			queued = owner
			c.queue.Add(cache.NewObjectName(name.Namespace, owner))
		}
	}
	claimants, err := c.fooIndex.ByTypedIndex(byDeploymentName, name.String())
	if err != nil {
		utilruntime.HandleError(err)
	}
	for _, foo := range claimants {
		if foo.Name != queued {
			c.enqueue(foo)
		}
	}
}

func (c *controller) enqueue(foo *foov1.Foo) { c.queue.Add(cache.MetaObjectToName(foo)) }
