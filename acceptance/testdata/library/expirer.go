// Package expirer is a controller of another module.
package expirer

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse"
)

// expire deletes a ConfigMap that is labelled for it a day after its creation.
func expire(c client.Client) reconcile.Func {
	return func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		object := &corev1.ConfigMap{}
		if err := c.Get(ctx, request.NamespacedName, object); err != nil || !metav1.HasLabel(object.ObjectMeta, "expires") {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		if left := time.Until(object.CreationTimestamp.Add(24 * time.Hour)); left > 0 {
			return ctrl.Result{RequeueAfter: left}, nil
		}
		return ctrl.Result{}, client.IgnoreNotFound(c.Delete(ctx, object))
	}
}

// Controller describes it to Rehearse.
var Controller = rehearse.Controller{
	Name:       "expirer",
	Reconciles: []string{"ConfigMap"},
	Start: func(ctx context.Context, env rehearse.Env) error {
		mgr, err := ctrl.NewManager(env.Config, env.ManagerOptions(ctrl.Options{}))
		if err != nil {
			return err
		}
		if err := ctrl.NewControllerManagedBy(mgr).For(&corev1.ConfigMap{}).Complete(expire(mgr.GetClient())); err != nil {
			return err
		}
		return mgr.Start(ctx)
	},
}
