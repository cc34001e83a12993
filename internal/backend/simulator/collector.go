package simulator

import (
	"context"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// ownerState decides whether an owner reference keeps its dependent from being collected.
type ownerState int

const (
	// solid owners exist, and keep their dependents.
	solid ownerState = iota
	// dangling references name nothing, as does one to an owner in another namespace.
	dangling
	// waiting owners are being deleted in the foreground.
	waiting
	// unresolvable references name a kind that is not served, or a namespaced owner of a
	// cluster-scoped object. Their dependent is never collected.
	unresolvable
)

// enqueueForCollector queues what a new state of an object gives the collector to do.
func (s *Simulator) enqueueForCollector(before, after *entry) {
	if after.awaitsDependents() && (before == nil || !before.awaitsDependents()) {
		for _, dependent := range s.cache.dependents[after.uid].sorted() {
			s.enqueue(collector, dependent.key)
		}
	}
	inDoubt := slices.ContainsFunc(after.owners, func(reference metav1.OwnerReference) bool {
		owner := s.cache.owner(after, reference)
		return owner == nil || owner.awaitsDependents()
	})
	if inDoubt || after.awaitsDependents() || after.orphansDependents() {
		s.enqueue(collector, after.key)
	}
}

func (s *Simulator) collect(ctx context.Context, subject *entry) error {
	switch {
	case subject.orphansDependents():
		return s.orphanDependents(ctx, subject)
	case subject.awaitsDependents():
		for dependent := range s.cache.dependents[subject.uid] {
			if dependent.blocks(subject.uid) {
				return nil
			}
		}
		return s.removeFinalizer(ctx, subject, metav1.FinalizerDeleteDependents)
	case subject.terminating():
		return nil
	default:
		return s.collectIfUnowned(ctx, subject)
	}
}

func (e *entry) blocks(owner types.UID) bool {
	return slices.ContainsFunc(e.owners, func(reference metav1.OwnerReference) bool {
		return reference.UID == owner && reference.BlockOwnerDeletion != nil && *reference.BlockOwnerDeletion
	})
}

func (e *entry) ownersExcept(owner types.UID) []metav1.OwnerReference {
	return slices.DeleteFunc(slices.Clone(e.owners), func(reference metav1.OwnerReference) bool { return reference.UID == owner })
}

// orphanDependents releases the dependents, and in a later step lets the owner go. In between, a
// controller can see a released child of an owner that still exists, as on a real cluster.
func (s *Simulator) orphanDependents(ctx context.Context, owner *entry) error {
	dependents := s.cache.dependents[owner.uid].sorted()
	if len(dependents) == 0 {
		return s.removeFinalizer(ctx, owner, metav1.FinalizerOrphanDependents)
	}
	for _, dependent := range dependents {
		if err := s.setOwners(ctx, dependent, dependent.ownersExcept(owner.uid)); err != nil {
			return err
		}
		if released := s.cache.objects[dependent.key]; released != dependent {
			s.enqueue(collector, owner.key)
		}
	}
	return nil
}

func (s *Simulator) collectIfUnowned(ctx context.Context, subject *entry) error {
	var kept []metav1.OwnerReference
	awaited := false
	for _, reference := range subject.owners {
		found, err := s.classifyOwner(ctx, subject, reference)
		if err != nil {
			return err
		}
		switch found {
		case unresolvable:
			s.await(anyCRD, task{collector, subject.key})
			return nil
		case solid:
			kept = append(kept, reference)
		case waiting:
			awaited = true
		}
	}
	switch {
	case len(kept) == len(subject.owners):
		return nil
	case len(kept) > 0:
		return s.setOwners(ctx, subject, kept)
	case awaited && len(s.cache.dependents[subject.uid]) > 0:
		return s.deleteInForeground(ctx, subject)
	}
	policy := metav1.DeletePropagationBackground
	if finalizers := subject.object.GetFinalizers(); slices.Contains(finalizers, metav1.FinalizerOrphanDependents) {
		policy = metav1.DeletePropagationOrphan
	} else if slices.Contains(finalizers, metav1.FinalizerDeleteDependents) {
		policy = metav1.DeletePropagationForeground
	}
	return s.delete(ctx, subject, policy)
}

// anyCRD is the key that a task waits for when a change to any CRD may unblock it.
var anyCRD = kube.Key{Group: "apiextensions.k8s.io", Kind: "CustomResourceDefinition"}

// deleteInForeground passes a foreground deletion down. If a dependent is already waiting for its
// own, the owners may form a cycle, which is broken by no longer blocking them.
func (s *Simulator) deleteInForeground(ctx context.Context, subject *entry) error {
	blocking := slices.ContainsFunc(subject.owners, func(reference metav1.OwnerReference) bool { return subject.blocks(reference.UID) })
	if blocking && slices.ContainsFunc(s.cache.dependents[subject.uid].sorted(), (*entry).awaitsDependents) {
		unblocked := slices.Clone(subject.owners)
		for i := range unblocked {
			unblocked[i].BlockOwnerDeletion = new(false)
		}
		if err := s.setOwners(ctx, subject, unblocked); err != nil {
			return err
		}
		subject = s.cache.objects[subject.key]
	}
	return s.delete(ctx, subject, metav1.DeletePropagationForeground)
}

// classifyOwner asks the server about an owner that the cache lacks, as it may just not have arrived.
func (s *Simulator) classifyOwner(ctx context.Context, dependent *entry, reference metav1.OwnerReference) (ownerState, error) {
	resource, err := s.catalog().ForVersion(schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind))
	if served := err == nil; !served || resource.Namespaced && dependent.key.Namespace == "" {
		return unresolvable, nil
	}
	if dependent.goneOwner == reference.UID {
		return dangling, nil
	}
	owner := s.cache.owner(dependent, reference)
	if owner == nil {
		s.requests++
		object, err := s.client.Get(ctx, resource, dependent.key.Namespace, reference.Name)
		if apierrors.IsNotFound(err) || err == nil && object.GetUID() != reference.UID {
			return dangling, nil
		}
		if err != nil {
			return solid, err
		}
		owner = s.newEntry(kube.KeyOf(object), kube.Change{Object: object})
	}
	if owner.awaitsDependents() {
		return waiting, nil
	}
	return solid, nil
}
