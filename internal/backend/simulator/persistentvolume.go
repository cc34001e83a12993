package simulator

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	volumeKind       = schema.GroupKind{Kind: "PersistentVolume"}
	volumeController = controller{kind: volumeKind, reconcile: (*Simulator).reconcileVolume, handlesDeletion: true}
)

// volumeProtection is a finalizer that admission adds, and only a controller removes.
const volumeProtection = "kubernetes.io/pv-protection"

// reconcileVolume lets a deleted PersistentVolume go unless it is bound.
func (s *Simulator) reconcileVolume(ctx context.Context, subject *entry) error {
	if !slices.Contains(subject.finalizers, volumeProtection) || typed[corev1.PersistentVolume](subject).Status.Phase == corev1.VolumeBound {
		return nil
	}
	return s.removeFinalizer(ctx, subject, volumeProtection)
}
