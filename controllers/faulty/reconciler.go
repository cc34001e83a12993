package faulty

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
)

// design is what differs between the Widget controllers. Each of its functions holds a fault and
// its fix side by side, and picks by reconciler.faulty.
type design struct {
	// reconcile handles a Widget that is not being deleted.
	reconcile func(*reconciler, context.Context, *v1alpha1.Widget) error
	// finalize, if set, gets a finalizer, and handles a Widget that is.
	finalize func(*reconciler, context.Context, *v1alpha1.Widget) error
	// owns lists the kinds of children whose changes reconcile their owner.
	owns []client.Object
	// setUp adds what else the controller needs.
	setUp func(*reconciler, context.Context, *builder.Builder) error
	// readsLive reads the Widget from the server rather than from the cache.
	readsLive bool
	// every is the RequeueAfter of each reconcile.
	every time.Duration
	// finalizerName is for a release that had another.
	finalizerName string
	// replicas is 2 for leader election. outlivesLease says that the faulty controller's election never stops its manager.
	replicas      int
	outlivesLease bool
}

const finalizer = "faulty.example.com/finalizer"

// reconciler is a Widget controller from one start to its stop.
type reconciler struct {
	client.Client
	design
	faulty bool
	env    rehearse.Env
	// live bypasses the cache.
	live client.Reader
	extras
	ports ports
}

func newManager(env rehearse.Env, options ctrl.Options) (ctrl.Manager, error) {
	scheme := runtime.NewScheme()
	if err := errors.Join(corev1.AddToScheme(scheme), appsv1.AddToScheme(scheme), rbacv1.AddToScheme(scheme), v1alpha1.AddToScheme(scheme)); err != nil {
		return nil, err
	}
	options.Scheme = scheme
	return ctrl.NewManager(env.Config, env.ManagerOptions(options))
}

func (d design) start(ctx context.Context, env rehearse.Env, faulty bool) error {
	manager, err := newManager(env, d.election(faulty))
	if err != nil {
		return err
	}
	r := &reconciler{Client: manager.GetClient(), design: d, faulty: faulty, env: env, live: manager.GetAPIReader()}
	controller := ctrl.NewControllerManagedBy(manager).For(&v1alpha1.Widget{})
	for _, kind := range d.owns {
		controller.Owns(kind)
	}
	if d.setUp != nil {
		if err := d.setUp(r, ctx, controller); err != nil {
			return err
		}
	}
	if err := controller.Complete(r); err != nil {
		return err
	}
	if d.outlivesLease && faulty {
		return startOnceElected(ctx, env, manager)
	}
	return manager.Start(ctx)
}

func (r *reconciler) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	var reader client.Reader = r.Client
	if r.readsLive {
		reader = r.live
	}
	widget := &v1alpha1.Widget{}
	if err := reader.Get(ctx, request.NamespacedName, widget); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	if widget.DeletionTimestamp != nil {
		return ctrl.Result{}, r.release(ctx, widget)
	}
	if r.finalize != nil && controllerutil.AddFinalizer(widget, cmp.Or(r.finalizerName, finalizer)) {
		if err := r.Update(ctx, widget); err != nil {
			return ctrl.Result{}, err
		}
	}
	if err := r.reconcile(r, ctx, widget); err != nil {
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: r.every}, nil
}

func (r *reconciler) release(ctx context.Context, widget *v1alpha1.Widget) error {
	if r.finalize == nil {
		return nil
	}
	if err := r.finalize(r, ctx, widget); err != nil || !controllerutil.RemoveFinalizer(widget, cmp.Or(r.finalizerName, finalizer)) {
		return err
	}
	return client.IgnoreNotFound(r.Update(ctx, widget))
}

// errTaken says that a child's name belongs to someone else's object.
var errTaken = errors.New("the name is taken")

// ensure is the correct way to keep a child: it is made with an owner, changed only if shape changes
// it, and left alone if it is another's.
func (r *reconciler) ensure(ctx context.Context, widget *v1alpha1.Widget, child client.Object, shape func()) error {
	_, err := controllerutil.CreateOrUpdate(ctx, r, child, func() error {
		if child.GetUID() != "" && !metav1.IsControlledBy(child, widget) {
			return fmt.Errorf("%s: %w", child.GetName(), errTaken)
		}
		shape()
		return ctrl.SetControllerReference(widget, child, r.Scheme())
	})
	return err
}

// ensureSettings keeps the ConfigMap that most of the controllers have.
func (r *reconciler) ensureSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	settings := configMap(widget, "")
	return r.ensure(ctx, widget, settings, func() { settings.Data = widget.Spec.Settings })
}

// find reads an object into itself, and reports whether it exists.
func (r *reconciler) find(ctx context.Context, object client.Object) (bool, error) {
	err := r.Get(ctx, client.ObjectKeyFromObject(object), object)
	if apierrors.IsNotFound(err) {
		return false, nil
	}
	return err == nil, err
}

// remove deletes an object as it was read, with its UID and resource version as preconditions.
func (r *reconciler) remove(ctx context.Context, object client.Object) error {
	return client.IgnoreNotFound(r.Delete(ctx, object, client.Preconditions{UID: new(object.GetUID()), ResourceVersion: new(object.GetResourceVersion())}))
}

func (r *reconciler) setStatus(ctx context.Context, widget *v1alpha1.Widget, status v1alpha1.WidgetStatus) error {
	if equality.Semantic.DeepEqual(widget.Status, status) {
		return nil
	}
	widget.Status = status
	return r.Status().Update(ctx, widget)
}

const ready, failed = "Ready", "Failed"

func named(widget *v1alpha1.Widget, suffix string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: widget.Namespace, Name: widget.Name + suffix}
}

func configMap(widget *v1alpha1.Widget, suffix string) *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: named(widget, suffix)}
}

func ownerOf(widget *v1alpha1.Widget) []metav1.OwnerReference {
	return []metav1.OwnerReference{*metav1.NewControllerRef(widget, v1alpha1.GroupVersion.WithKind("Widget"))}
}

var configMaps = []client.Object{&corev1.ConfigMap{}}
