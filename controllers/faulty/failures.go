package faulty

import (
	"context"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	corelisters "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/builder"

	"github.com/rehearse/rehearse/controllers/faulty/api/v1alpha1"
)

// The controllers in this file assume that every write succeeds.

// extras is what only some controllers set up.
type extras struct {
	sources corelisters.ConfigMapLister
	events  record.EventRecorder
}

// createPair makes two children. The faulty one assumes that the second exists if the first does.
func (r *reconciler) createPair(ctx context.Context, widget *v1alpha1.Widget) error {
	if begun, err := r.find(ctx, configMap(widget, "")); err != nil || begun && r.faulty {
		return err
	}
	if err := r.ensureSettings(ctx, widget); err != nil {
		return err
	}
	return r.ensure(ctx, widget, &corev1.ServiceAccount{ObjectMeta: named(widget, "")}, func() {})
}

func (r *reconciler) reportSuccess(ctx context.Context, widget *v1alpha1.Widget) error {
	err := r.ensureSettings(ctx, widget)
	if err != nil && r.faulty {
		r.env.Logger.Error(err, "could not write the settings")
		return nil
	}
	return err
}

func (r *reconciler) writeSize(ctx context.Context, widget *v1alpha1.Widget) error {
	size := 1
	if r.faulty || widget.Spec.Size != nil {
		size = int(*widget.Spec.Size)
	}
	settings := configMap(widget, "")
	return r.ensure(ctx, widget, settings, func() { settings.Data = map[string]string{"size": strconv.Itoa(size)} })
}

func (r *reconciler) recordEvents(ctx context.Context, _ *builder.Builder) error {
	core, err := kubernetes.NewForConfig(r.env.Config)
	if err != nil {
		return err
	}
	broadcaster := record.NewBroadcaster(record.WithContext(ctx))
	r.events = broadcaster.NewRecorder(r.Scheme(), corev1.EventSource{Component: "widgets"})
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: core.CoreV1().Events("")})
	return nil
}

// announceSettings repeats an Event, which the recorder turns into a patch of the first.
func (r *reconciler) announceSettings(ctx context.Context, widget *v1alpha1.Widget) error {
	if err := r.ensureSettings(ctx, widget); err != nil {
		return err
	}
	r.events.Event(widget, corev1.EventTypeNormal, "Configured", "The settings are in place")
	return nil
}
