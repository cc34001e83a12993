package simulator

import (
	"cmp"
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/utils/ptr"
)

var (
	volumeKind       = schema.GroupKind{Kind: "PersistentVolume"}
	volumeController = controller{
		kind: volumeKind, reconcile: (*Simulator).reconcileVolume, handlesDeletion: true,
		watches: watches{claimKind: (*Simulator).enqueueVolumeOf},
	}
)

// volumeProtection is a finalizer that admission adds, and only a controller removes.
const volumeProtection = "kubernetes.io/pv-protection"

func (s *Simulator) enqueueVolumeOf(claim *entry) {
	if len(s.cache.ofKind[volumeKind]) > 0 {
		s.enqueueKey(keyOf(volumeKind, "", typed[corev1.PersistentVolumeClaim](claim).Spec.VolumeName))
	}
}

// reconcileVolume releases a PersistentVolume whose claim has gone, and lets a deleted one go unless it is bound.
func (s *Simulator) reconcileVolume(ctx context.Context, subject *entry) error {
	volume := typed[corev1.PersistentVolume](subject)
	if reference := volume.Spec.ClaimRef; volume.Status.Phase == corev1.VolumeBound && reference != nil && s.boundClaims[reference.UID] {
		if claim := s.cache.objects[keyOf(claimKind, reference.Namespace, reference.Name)]; claim == nil || claim.uid != reference.UID {
			return s.setVolumePhase(ctx, subject, corev1.VolumeReleased)
		}
	}
	if !slices.Contains(subject.finalizers, volumeProtection) || volume.Status.Phase == corev1.VolumeBound {
		return nil
	}
	return s.removeFinalizer(ctx, subject, volumeProtection)
}

func (s *Simulator) setVolumePhase(ctx context.Context, volume *entry, phase corev1.PersistentVolumePhase) error {
	edited := *typed[corev1.PersistentVolume](volume)
	if edited.Status.Phase == phase {
		return nil
	}
	edited.Status.Phase = phase
	return s.update(ctx, volume, &edited, "status")
}

// volumeFor returns the PersistentVolume that a claim names, the one reserved for it, or the smallest that suits it.
func (s *Simulator) volumeFor(claim *corev1.PersistentVolumeClaim) (best *entry) {
	size := func(e *entry) *resource.Quantity { return typed[corev1.PersistentVolume](e).Spec.Capacity.Storage() }
	for _, candidate := range s.cache.ofKind[volumeKind].sorted() {
		volume := typed[corev1.PersistentVolume](candidate)
		reference := volume.Spec.ClaimRef
		reserved := reference != nil && reference.Namespace == claim.Namespace && reference.Name == claim.Name
		switch {
		case candidate.terminating():
		case claim.Spec.VolumeName != "":
			if claim.Spec.VolumeName == volume.Name && (reference == nil || reserved) {
				return candidate
			}
		case reserved && (reference.UID == "" || reference.UID == claim.UID):
			return candidate
		case reference == nil && suits(volume, claim) && (best == nil || size(candidate).Cmp(*size(best)) < 0):
			best = candidate
		}
	}
	return best
}

func suits(volume *corev1.PersistentVolume, claim *corev1.PersistentVolumeClaim) bool {
	selector, err := metav1.LabelSelectorAsSelector(cmp.Or(claim.Spec.Selector, &metav1.LabelSelector{}))
	return err == nil && selector.Matches(labels.Set(volume.Labels)) &&
		volume.Spec.StorageClassName == ptr.Deref(claim.Spec.StorageClassName, "") && ptr.Equal(volume.Spec.VolumeMode, claim.Spec.VolumeMode) &&
		volume.Spec.Capacity.Storage().Cmp(*claim.Spec.Resources.Requests.Storage()) >= 0 &&
		sets.New(volume.Spec.AccessModes...).HasAll(claim.Spec.AccessModes...)
}

// bindVolume makes a volume and a claim name each other. A claim that is Bound already is left as it is.
func (s *Simulator) bindVolume(ctx context.Context, volume, subject *entry) error {
	claim := typed[corev1.PersistentVolumeClaim](subject)
	if claim.Status.Phase == corev1.ClaimBound {
		return nil
	}
	s.boundClaims[claim.UID] = true
	if reference := typed[corev1.PersistentVolume](volume).Spec.ClaimRef; reference == nil || reference.UID != claim.UID {
		reference = &corev1.ObjectReference{APIVersion: "v1", Kind: claimKind.Kind, Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID}
		if err := s.patch(ctx, volume, fields{"spec": fields{"claimRef": reference}}); err != nil {
			return err
		}
	}
	if claim.Spec.VolumeName == "" {
		return s.patch(ctx, subject, fields{"spec": fields{"volumeName": volume.key.Name}})
	}
	return s.setVolumePhase(ctx, s.cache.objects[volume.key], corev1.VolumeBound)
}
