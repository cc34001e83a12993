package fooruntime

import (
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	foov1 "github.com/rehearse/rehearse/controllers/foo/apis/example/v1alpha1"
	"github.com/rehearse/rehearse/controllers/foo/internal/desired"
)

// The cache's indexes: Foos by the name they ask for, and Deployments by their Foo's name.
const (
	deploymentNameField = "spec.deploymentName"
	ownerField          = "owner"
)

// NewManager returns a manager that runs the controller and serves the webhook. It sets the
// Scheme of options.
func NewManager(ctx context.Context, config *rest.Config, options ctrl.Options) (ctrl.Manager, error) {
	options.Scheme = runtime.NewScheme()
	if err := errors.Join(appsv1.AddToScheme(options.Scheme), foov1.AddToScheme(options.Scheme)); err != nil {
		return nil, err
	}
	manager, err := ctrl.NewManager(config, options)
	if err != nil {
		return nil, err
	}
	if err := addIndexes(ctx, manager.GetFieldIndexer()); err != nil {
		return nil, fmt.Errorf("index the cache: %w", err)
	}

	r := &reconciler{client: manager.GetClient(), live: manager.GetAPIReader(), recorder: manager.GetEventRecorder("foo-runtime")}
	notResyncs := builder.WithPredicates(predicate.ResourceVersionChangedPredicate{})
	err = ctrl.NewControllerManagedBy(manager).
		For(&foov1.Foo{}).
		Owns(&appsv1.Deployment{}, notResyncs).
		Watches(&appsv1.Deployment{}, handler.EnqueueRequestsFromMapFunc(r.claimants), notResyncs).
		Complete(r)
	if err != nil {
		return nil, fmt.Errorf("set up the controller: %w", err)
	}
	err = ctrl.NewWebhookManagedBy(manager, &foov1.Foo{}).WithValidator(validator{}).WithValidatorCustomPath("/validate-foo").Complete()
	if err != nil {
		return nil, fmt.Errorf("set up the webhook: %w", err)
	}
	return manager, nil
}

func addIndexes(ctx context.Context, indexer client.FieldIndexer) error {
	return errors.Join(
		indexer.IndexField(ctx, &foov1.Foo{}, deploymentNameField, func(object client.Object) []string {
			return []string{object.(*foov1.Foo).Spec.DeploymentName}
		}),
		indexer.IndexField(ctx, &appsv1.Deployment{}, ownerField, func(object client.Object) []string {
			if owner, found := desired.Owner(object.(*appsv1.Deployment)); found {
				return []string{owner}
			}
			return nil
		}),
	)
}

// claimants returns the Foos that ask for a Deployment's name, and so may be waiting for it to go.
func (r *reconciler) claimants(ctx context.Context, deployment client.Object) []ctrl.Request {
	var foos foov1.FooList
	err := r.client.List(ctx, &foos, client.InNamespace(deployment.GetNamespace()), client.MatchingFields{deploymentNameField: deployment.GetName()})
	if err != nil && ctx.Err() == nil {
		ctrl.LoggerFrom(ctx).Error(err, "Cannot list the Foos that name a Deployment", "deployment", deployment.GetName())
	}
	var requests []ctrl.Request
	for _, foo := range foos.Items {
		requests = append(requests, ctrl.Request{NamespacedName: client.ObjectKeyFromObject(&foo)})
	}
	return requests
}
