package cluster

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
)

// Admission adds these finalizers, and only a controller removes them.
const (
	claimProtection  = "kubernetes.io/pvc-protection"
	volumeProtection = "kubernetes.io/pv-protection"
)

// reconcileClaim binds a claim, grows it on request, and lets it go once no pod uses it.
func (s *Simulator) reconcileClaim(ctx context.Context, subject *node) error {
	if subject.terminating() {
		if !slices.Contains(subject.finalizers, claimProtection) {
			return nil
		}
		for pod := range s.view.mounting[subject.key] {
			if typed[corev1.Pod](pod).Spec.NodeName != "" {
				return nil
			}
		}
		return s.removeFinalizer(ctx, subject, claimProtection)
	}
	claim := typed[corev1.PersistentVolumeClaim](subject)
	if subject.statusTaken || claim.Status.Phase == corev1.ClaimLost {
		return nil
	}
	if claim.Spec.VolumeName == "" {
		// Real names hold the claim's UID, which would differ between runs that are compared.
		return s.patch(ctx, subject, fields{"spec": fields{"volumeName": "pvc-" + hashOf(claim.Name)}})
	}
	status := claim.Status.DeepCopy()
	status.Phase, status.AccessModes = corev1.ClaimBound, claim.Spec.AccessModes
	if requested := claim.Spec.Resources.Requests.Storage(); requested.Cmp(*status.Capacity.Storage()) > 0 {
		status.Capacity = corev1.ResourceList{corev1.ResourceStorage: *requested}
	}
	if equality.Semantic.DeepEqual(&claim.Status, status) {
		return nil
	}
	edited := *claim
	edited.Status = *status
	return s.update(ctx, subject, &edited, "status")
}

// reconcileVolume lets a deleted PersistentVolume go unless it is bound.
func (s *Simulator) reconcileVolume(ctx context.Context, subject *node) error {
	if !slices.Contains(subject.finalizers, volumeProtection) || typed[corev1.PersistentVolume](subject).Status.Phase == corev1.VolumeBound {
		return nil
	}
	return s.removeFinalizer(ctx, subject, volumeProtection)
}
