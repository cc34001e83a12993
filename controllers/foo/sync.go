package foo

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	foov1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	"github.com/rehearse/rehearse/controllers/foo/internal/desired"
)

// sync makes one pass over a Foo. It asks for a retry while another Deployment has the name.
func (c *controller) sync(ctx context.Context, name cache.ObjectName) (retry bool, err error) {
	foo, err := c.foos.Foos(name.Namespace).Get(name.Name)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	if err != nil || foo.DeletionTimestamp != nil {
		return false, err
	}
	outcome, err := c.syncDeployment(ctx, foo)
	if err != nil {
		return false, fmt.Errorf("sync Deployment %s: %w", foo.Spec.DeploymentName, err)
	}
	if err := c.deleteSuperseded(ctx, foo); err != nil {
		return false, err
	}
	return outcome.Reason == foov1.ReasonResourceExists, c.report(ctx, foo, outcome)
}

func (c *controller) syncDeployment(ctx context.Context, foo *foov1.Foo) (desired.Outcome, error) {
	if problem := desired.CheckName(foo.Spec.DeploymentName); problem != nil {
		return desired.Invalid(problem), nil
	}
	cached, err := c.deployments.Deployments(foo.Namespace).Get(foo.Spec.DeploymentName)
	switch {
	case apierrors.IsNotFound(err):
		return c.createDeployment(ctx, foo)
	case err != nil:
		return desired.Outcome{}, err
	case !metav1.IsControlledBy(cached, foo):
		return desired.Collision(cached.Name), nil
	}

	if cached.DeletionTimestamp != nil || desired.Aligned(cached, foo) {
		return desired.Synced(cached, false), nil
	}
	if err := c.confirm(ctx, foo); err != nil {
		return desired.Outcome{}, err
	}
	aligned := cached.DeepCopy()
	desired.Align(aligned, foo)
	// The copy keeps its resourceVersion, so a rival's write makes this one fail and is not lost.
	updated, err := c.kubeClient.AppsV1().Deployments(foo.Namespace).Update(ctx, aligned, metav1.UpdateOptions{})
	if err != nil {
		return desired.Outcome{}, err
	}
	klog.FromContext(ctx).Info("Updated the Deployment", "deployment", updated.Name)
	return desired.Synced(updated, true), nil
}

func (c *controller) createDeployment(ctx context.Context, foo *foov1.Foo) (desired.Outcome, error) {
	if err := c.confirm(ctx, foo); err != nil {
		return desired.Outcome{}, err
	}
	created, err := c.kubeClient.AppsV1().Deployments(foo.Namespace).Create(ctx, desired.NewDeployment(foo), metav1.CreateOptions{})
	if err != nil {
		return desired.Outcome{}, err
	}
	klog.FromContext(ctx).Info("Created the Deployment", "deployment", created.Name)
	return desired.Synced(created, true), nil
}

func (c *controller) deleteSuperseded(ctx context.Context, foo *foov1.Foo) error {
	children, err := c.deploymentIndex.ByTypedIndex(byOwner, cache.MetaObjectToName(foo).String())
	if err != nil {
		return err
	}
	for _, child := range children {
		if !desired.Superseded(child, foo) {
			continue
		}
		if err := c.confirm(ctx, foo); err != nil {
			return err
		}
		// The preconditions spare a Deployment that was replaced or released since it was cached.
		err := c.kubeClient.AppsV1().Deployments(foo.Namespace).Delete(ctx, child.Name, metav1.DeleteOptions{
			Preconditions: &metav1.Preconditions{UID: &child.UID, ResourceVersion: &child.ResourceVersion},
		})
		if err != nil {
			return fmt.Errorf("delete Deployment %s: %w", child.Name, err)
		}
		klog.FromContext(ctx).Info("Deleted a superseded Deployment", "deployment", child.Name)
	}
	return nil
}

// confirm checks the cached Foo against the server, before a write to a Deployment.
func (c *controller) confirm(ctx context.Context, foo *foov1.Foo) error {
	live, err := c.fooClient.ExampleV1alpha1().Foos(foo.Namespace).Get(ctx, foo.Name, metav1.GetOptions{})
	if err == nil && !desired.StillWanted(foo, live) {
		return desired.ErrStale
	}
	return err
}

func (c *controller) report(ctx context.Context, cached *foov1.Foo, outcome desired.Outcome) error {
	foo := cached.DeepCopy()
	changed, news := outcome.SetStatus(foo)
	if changed {
		if _, err := c.fooClient.ExampleV1alpha1().Foos(foo.Namespace).UpdateStatus(ctx, foo, metav1.UpdateOptions{}); err != nil {
			return fmt.Errorf("update status: %w", err)
		}
	}
	if news {
		c.recorder.Event(foo, outcome.EventType(), outcome.Reason, outcome.Message)
	}
	return nil
}
