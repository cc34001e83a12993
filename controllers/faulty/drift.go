package faulty

import (
	"context"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
)

// The controllers in this file write when nothing has changed, or fight another writer.

func (r *reconciler) stampTime(ctx context.Context, widget *v1alpha1.Widget) error {
	since := widget.Status.Since
	if r.faulty || since == nil {
		since = new(metav1.Now().Rfc3339Copy())
	}
	return r.setStatus(ctx, widget, v1alpha1.WidgetStatus{Phase: ready, Since: since})
}

func serviceSpec(widget *v1alpha1.Widget) corev1.ServiceSpec {
	return corev1.ServiceSpec{Selector: map[string]string{"widget": widget.Name}, Ports: []corev1.ServicePort{{Port: 80}}}
}

// replaceDriftedService replaces rather than updates, as some of a Service's fields are immutable.
func (r *reconciler) replaceDriftedService(ctx context.Context, widget *v1alpha1.Widget) error {
	service, want := &corev1.Service{ObjectMeta: named(widget, "")}, serviceSpec(widget)
	err := r.ensure(ctx, widget, service, func() {
		if service.UID == "" {
			service.Spec = want
		}
	})
	if err != nil {
		return err
	}
	same := maps.Equal(service.Spec.Selector, want.Selector)
	if r.faulty {
		// The server has filled in a type, a protocol and more, so this never holds.
		same = equality.Semantic.DeepEqual(service.Spec, want)
	}
	if same {
		return nil
	}
	return r.remove(ctx, service)
}

func (r *reconciler) renderSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	var lines []string
	for name, value := range widget.Spec.Settings {
		lines = append(lines, name+"="+value)
	}
	if !r.faulty {
		slices.Sort(lines)
	}
	settings := configMap(widget, "")
	return r.ensure(ctx, widget, settings, func() { settings.Data = map[string]string{"widget.conf": strings.Join(lines, "\n")} })
}

func (r *reconciler) keepDeployment(ctx context.Context, widget *v1alpha1.Widget) error {
	deployment := &appsv1.Deployment{ObjectMeta: named(widget, "")}
	return r.ensure(ctx, widget, deployment, func() {
		if deployment.UID == "" {
			labels := map[string]string{"widget": widget.Name}
			deployment.Spec.Selector, deployment.Spec.Template.Labels = metav1.SetAsLabelSelector(labels), labels
			deployment.Spec.Template.Spec.Containers = []corev1.Container{{Name: "web", Image: "nginx"}}
		}
		// With no size, the number of replicas is someone else's to choose.
		if widget.Spec.Size != nil {
			deployment.Spec.Replicas = widget.Spec.Size
		} else if r.faulty {
			deployment.Spec.Replicas = new(int32(1))
		}
	})
}

// autoscaler is a second writer, which wants two replicas of each Widget's Deployment.
func autoscaler() rehearse.Controller {
	const replicas = 2
	return rehearse.Controller{Name: "autoscaler", Reconciles: []string{"Deployment"}, Start: func(ctx context.Context, env rehearse.Env) error {
		manager, err := newManager(env, ctrl.Options{})
		if err != nil {
			return err
		}
		scale := func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
			var deployment appsv1.Deployment
			err := manager.GetClient().Get(ctx, request.NamespacedName, &deployment)
			if err == nil && *deployment.Spec.Replicas != replicas && metav1.GetControllerOf(&deployment) != nil {
				deployment.Spec.Replicas = new(int32(replicas))
				err = manager.GetClient().Update(ctx, &deployment)
			}
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		if err := ctrl.NewControllerManagedBy(manager).For(&appsv1.Deployment{}).Complete(reconcile.Func(scale)); err != nil {
			return err
		}
		return manager.Start(ctx)
	}}
}
