package remote

import (
	"context"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// stallTimeout is how long work counts as pending while nothing changes. After that it is stuck for a
// reason that objects do not show, such as a readiness probe that never passes.
const stallTimeout = 45 * time.Second

var (
	pod         = schema.GroupKind{Kind: "Pod"}
	deployment  = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	replicaSet  = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	statefulSet = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	daemonSet   = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	job         = schema.GroupKind{Group: "batch", Kind: "Job"}
)

// childKinds lists what real controllers make for a workload.
var childKinds = map[schema.GroupKind][]schema.GroupKind{
	deployment: {replicaSet, pod}, replicaSet: {pod}, statefulSet: {pod}, daemonSet: {pod}, job: {pod},
}

// followWorkloads follows the kinds that tell how a workload of this kind is doing.
func (r *run) followWorkloads(ctx context.Context, written kube.Resource) error {
	if !r.server.realControllers {
		return nil
	}
	for _, kind := range childKinds[written.GroupKind()] {
		resource, _ := r.catalog.ForKind(kind)
		if _, err := r.follow(ctx, resource); err != nil {
			return err
		}
	}
	return nil
}

func (r *run) Pending() string {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.server.realControllers || time.Since(r.lastChange) > stallTimeout {
		return ""
	}
	var objects []*kube.Object
	for _, f := range r.followers {
		for _, last := range f.known {
			if !last.gone && !kube.IsEventOrLock(last.object) && !isInstalledController(last.object) {
				objects = append(objects, last.object)
			}
		}
	}
	return pendingWork(objects, func(key kube.Key) bool {
		f := r.followers[key.GroupKind()]
		return f != nil && r.covers(f.resource.Key(key.Namespace, key.Name))
	})
}

// ownerGraph is a set of objects, linked by their owner references.
type ownerGraph struct {
	byUID      map[types.UID]*kube.Object
	dependents map[types.UID][]*kube.Object
	// visible reports whether an object would be in the set if it existed.
	visible func(kube.Key) bool
}

// pendingWork names something that real controllers have yet to do for the objects.
func pendingWork(objects []*kube.Object, visible func(kube.Key) bool) string {
	f := ownerGraph{byUID: map[types.UID]*kube.Object{}, dependents: map[types.UID][]*kube.Object{}, visible: visible}
	for _, object := range objects {
		f.byUID[object.GetUID()] = object
		for _, owner := range object.GetOwnerReferences() {
			f.dependents[owner.UID] = append(f.dependents[owner.UID], object)
		}
	}
	var work []string
	for _, object := range objects {
		switch {
		case object.GetDeletionTimestamp() != nil:
			if f.deletionPending(object) {
				work = append(work, "the deletion of "+kube.KeyOf(object).String())
			}
		case f.awaitsCollection(object):
			work = append(work, "the garbage collection of "+kube.KeyOf(object).String())
		case isRollingOut(object) && !f.isStuck(object, 2):
			work = append(work, "the rollout of "+kube.KeyOf(object).String())
		}
	}
	if len(work) == 0 {
		return ""
	}
	return slices.Min(work)
}

// deletionPending reports whether Kubernetes itself has the next move in an object's deletion.
func (f ownerGraph) deletionPending(object *kube.Object) bool {
	finalizers := object.GetFinalizers()
	switch {
	case kube.KeyOf(object).GroupKind() == namespaces.GroupKind():
		return !hasCondition(object, "NamespaceFinalizersRemaining", "True") && len(finalizers) == 0
	case slices.Contains(finalizers, metav1.FinalizerOrphanDependents):
		return true
	case slices.Contains(finalizers, metav1.FinalizerDeleteDependents):
		return !slices.ContainsFunc(f.dependents[object.GetUID()], func(dependent *kube.Object) bool {
			return slices.ContainsFunc(dependent.GetOwnerReferences(), func(owner metav1.OwnerReference) bool {
				return owner.UID == object.GetUID() && owner.BlockOwnerDeletion != nil && *owner.BlockOwnerDeletion
			})
		})
	}
	return !slices.ContainsFunc(finalizers, func(finalizer string) bool { return !isKubernetesFinalizer(finalizer) })
}

func (f ownerGraph) awaitsCollection(object *kube.Object) bool {
	return slices.ContainsFunc(object.GetOwnerReferences(), func(reference metav1.OwnerReference) bool {
		if owner := f.byUID[reference.UID]; owner != nil {
			return owner.GetDeletionTimestamp() != nil && slices.Contains(owner.GetFinalizers(), metav1.FinalizerDeleteDependents)
		}
		group := schema.FromAPIVersionAndKind(reference.APIVersion, reference.Kind).Group
		return f.visible(kube.Key{Group: group, Kind: reference.Kind, Namespace: object.GetNamespace(), Name: reference.Name})
	})
}

// isStuck reports whether a workload, or what it made down to depth, has failed to start.
func (f ownerGraph) isStuck(object *kube.Object, depth int) bool {
	return cannotStart(object) || depth > 0 && slices.ContainsFunc(f.dependents[object.GetUID()], func(dependent *kube.Object) bool {
		return dependent.GetDeletionTimestamp() == nil && f.isStuck(dependent, depth-1)
	})
}
