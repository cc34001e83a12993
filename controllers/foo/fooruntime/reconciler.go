// Package fooruntime is the controller-runtime controller for Foos, with their validating webhook.
package fooruntime

import (
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	foov1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	"github.com/rehearse/rehearse/controllers/foo/internal/desired"
)

// +kubebuilder:rbac:groups=example.com,resources=foos,verbs=get;list;watch
// +kubebuilder:rbac:groups=example.com,resources=foos/status;foos/finalizers,verbs=update
// +kubebuilder:rbac:groups=apps,resources=deployments,verbs=list;watch;create;update;delete
// +kubebuilder:rbac:groups=events.k8s.io,resources=events,verbs=create;patch

const (
	staleRetry     = 500 * time.Millisecond
	collisionRetry = 30 * time.Second
)

var errCollision = errors.New("the Deployment is not this Foo's")

type reconciler struct {
	client   client.Client
	live     client.Reader
	recorder events.EventRecorder
}

// Reconcile makes one pass over a Foo.
func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	foo := &foov1.Foo{}
	if err := r.client.Get(ctx, request.NamespacedName, foo); err != nil || foo.DeletionTimestamp != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	outcome, err := r.syncDeployment(ctx, foo)
	if err == nil {
		err = r.deleteSuperseded(ctx, foo)
	}
	if err == nil {
		err = r.report(ctx, foo, outcome)
	}
	switch {
	case desired.IsStale(err):
		ctrl.LoggerFrom(ctx).V(1).Info("The cache is behind; will retry", "reason", err.Error())
		return ctrl.Result{RequeueAfter: staleRetry}, nil
	case err == nil && outcome.Reason == foov1.ReasonResourceExists:
		return ctrl.Result{RequeueAfter: collisionRetry}, nil
	}
	return ctrl.Result{}, err
}

func (r *reconciler) syncDeployment(ctx context.Context, foo *foov1.Foo) (desired.Outcome, error) {
	if problem := desired.CheckName(foo.Spec.DeploymentName); problem != nil {
		return desired.Invalid(problem), nil
	}
	deployment := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: foo.Namespace, Name: foo.Spec.DeploymentName}}
	operation, err := controllerutil.CreateOrUpdate(ctx, r.client, deployment, func() error {
		before := deployment.DeepCopy()
		switch {
		case deployment.ResourceVersion == "":
			desired.NewDeployment(foo).DeepCopyInto(deployment)
		case !metav1.IsControlledBy(deployment, foo):
			return errCollision
		case deployment.DeletionTimestamp == nil:
			desired.Align(deployment, foo)
		}
		if equality.Semantic.DeepEqual(deployment, before) {
			return nil
		}
		return r.confirm(ctx, foo)
	})
	if errors.Is(err, errCollision) {
		return desired.Collision(deployment.Name), nil
	}
	if err != nil {
		return desired.Outcome{}, fmt.Errorf("sync Deployment %s: %w", deployment.Name, err)
	}
	wrote := operation != controllerutil.OperationResultNone
	if wrote {
		ctrl.LoggerFrom(ctx).Info("Wrote the Deployment", "deployment", deployment.Name, "operation", operation)
	}
	return desired.Synced(deployment, wrote), nil
}

func (r *reconciler) deleteSuperseded(ctx context.Context, foo *foov1.Foo) error {
	var children appsv1.DeploymentList
	if err := r.client.List(ctx, &children, client.InNamespace(foo.Namespace), client.MatchingFields{ownerField: foo.Name}); err != nil {
		return err
	}
	for _, child := range children.Items {
		if !desired.Superseded(&child, foo) {
			continue
		}
		if err := r.confirm(ctx, foo); err != nil {
			return err
		}
		// The preconditions spare a Deployment that was replaced or released since it was cached.
		if err := r.client.Delete(ctx, &child, client.Preconditions{UID: &child.UID, ResourceVersion: &child.ResourceVersion}); err != nil {
			return fmt.Errorf("delete Deployment %s: %w", child.Name, err)
		}
		ctrl.LoggerFrom(ctx).Info("Deleted a superseded Deployment", "deployment", child.Name)
	}
	return nil
}

// confirm checks the cached Foo against the server, before a write to a Deployment.
func (r *reconciler) confirm(ctx context.Context, foo *foov1.Foo) error {
	live := &foov1.Foo{}
	err := r.live.Get(ctx, client.ObjectKeyFromObject(foo), live)
	if err == nil && !desired.StillWanted(foo, live) {
		return desired.ErrStale
	}
	return err
}

func (r *reconciler) report(ctx context.Context, foo *foov1.Foo, outcome desired.Outcome) error {
	changed, news := outcome.SetStatus(foo)
	if changed {
		if err := r.client.Status().Update(ctx, foo); err != nil {
			return fmt.Errorf("update status: %w", err)
		}
	}
	if news {
		r.recorder.Eventf(foo, nil, outcome.EventType(), outcome.Reason, "Sync", "%s", outcome.Message)
	}
	return nil
}
