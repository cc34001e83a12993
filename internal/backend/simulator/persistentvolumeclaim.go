package simulator

import (
	"context"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

var (
	claimKind       = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	claimController = controller{
		kind: claimKind, reconcile: (*Simulator).reconcileClaim, handlesDeletion: true,
		watches: watches{podKind: (*Simulator).enqueueClaimsOf},
	}
)

// claimProtection is a finalizer that admission adds, and only a controller removes.
const claimProtection = "kubernetes.io/pvc-protection"

func (s *Simulator) enqueueClaimsOf(pod *entry) {
	for _, name := range pod.claimNames() {
		s.enqueueKey(keyOf(claimKind, pod.key.Namespace, name))
	}
}

// reconcileClaim binds a claim, grows it on request, and lets it go once no pod uses it.
func (s *Simulator) reconcileClaim(ctx context.Context, subject *entry) error {
	if subject.terminating() {
		if !slices.Contains(subject.finalizers, claimProtection) {
			return nil
		}
		for pod := range s.cache.mounting[subject.key] {
			if typed[corev1.Pod](pod).Spec.NodeName != "" {
				return nil
			}
		}
		return s.removeFinalizer(ctx, subject, claimProtection)
	}
	claim := typed[corev1.PersistentVolumeClaim](subject)
	if subject.statusOverridden || claim.Status.Phase == corev1.ClaimLost {
		return nil
	}
	volume := s.volumeFor(claim)
	if volume != nil {
		if err := s.bindVolume(ctx, volume, subject); err != nil || claim.Spec.VolumeName == "" {
			return err
		}
	}
	if claim.Spec.VolumeName == "" {
		// Real names hold the claim's UID, which would differ between runs that are compared.
		return s.patch(ctx, subject, fields{"spec": fields{"volumeName": "pvc-" + hashOf(claim.Name)}})
	}
	status := claim.Status.DeepCopy()
	status.Phase, status.AccessModes = corev1.ClaimBound, claim.Spec.AccessModes
	if volume != nil && status.Capacity == nil {
		status.Capacity = typed[corev1.PersistentVolume](volume).Spec.Capacity
	}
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
