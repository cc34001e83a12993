package faulty

import (
	"context"
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
)

// The controllers in this file trust their caches too far, or do not watch enough.

// keepOneMember makes a child if it counts none. A fixed name lets the server refuse a second.
func (r *reconciler) keepOneMember(ctx context.Context, widget *v1alpha1.Widget) error {
	var all corev1.ConfigMapList
	if err := r.List(ctx, &all, client.InNamespace(widget.Namespace)); err != nil {
		return err
	}
	if slices.ContainsFunc(all.Items, func(member corev1.ConfigMap) bool { return metav1.IsControlledBy(&member, widget) }) {
		return nil
	}
	member := configMap(widget, "-member")
	member.Labels, member.OwnerReferences = map[string]string{"widget": widget.Name}, ownerOf(widget)
	if r.faulty {
		member.Name, member.GenerateName = "", member.Name+"-"
	}
	return r.Create(ctx, member)
}

// watchSources starts an informer of its own, which the manager does not wait for.
func (r *reconciler) watchSources(ctx context.Context, _ *builder.Builder) error {
	clientset, err := kubernetes.NewForConfig(r.env.Config)
	if err != nil {
		return err
	}
	sources := informers.NewSharedInformerFactory(clientset, 0).Core().V1().ConfigMaps()
	r.sources = sources.Lister()
	go sources.Informer().RunWithContext(ctx)
	if !r.faulty {
		cache.WaitForCacheSync(ctx.Done(), sources.Informer().HasSynced)
	}
	return nil
}

// failWithoutSource marks a Widget as failed, permanently, once its source is gone.
func (r *reconciler) failWithoutSource(ctx context.Context, widget *v1alpha1.Widget) error {
	phase := ready
	if _, err := r.sources.ConfigMaps(widget.Namespace).Get(widget.Spec.Source); apierrors.IsNotFound(err) || widget.Status.Phase == failed {
		phase = failed
	}
	return r.setStatus(ctx, widget, v1alpha1.WidgetStatus{Phase: phase})
}

func (r *reconciler) watchChildren(_ context.Context, controller *builder.Builder) error {
	if !r.faulty {
		controller.Owns(&corev1.ConfigMap{})
	}
	return nil
}

// editSettings reads with no copy, as a lister does. If its write then fails, the cache of the
// faulty one says that there is nothing left to do.
func (r *reconciler) editSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	settings := configMap(widget, "")
	err := r.Get(ctx, client.ObjectKeyFromObject(settings), settings, client.UnsafeDisableDeepCopy)
	if err != nil || !metav1.IsControlledBy(settings, widget) || settings.Data == nil {
		return r.ensureSettings(ctx, widget)
	}
	if maps.Equal(settings.Data, widget.Spec.Settings) {
		return nil
	}
	if !r.faulty {
		settings = settings.DeepCopy()
	}
	clear(settings.Data)
	maps.Copy(settings.Data, widget.Spec.Settings)
	return r.Update(ctx, settings)
}

// deleteData is a finalizer. With a stale cache it may run again for a Widget that was deleted.
func (r *reconciler) deleteData(ctx context.Context, widget *v1alpha1.Widget) error {
	data := configMap(widget, "")
	if found, err := r.find(ctx, data); !found || slices.Contains(widget.Finalizers, metav1.FinalizerOrphanDependents) {
		return err
	}
	owner := metav1.GetControllerOf(data)
	if owner == nil || owner.Name != widget.Name || !r.faulty && owner.UID != widget.UID {
		return nil
	}
	return r.remove(ctx, data)
}
