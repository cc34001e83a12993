package cluster

import (
	"context"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/kube"
)

var (
	namespaceKind      = schema.GroupKind{Kind: "Namespace"}
	nodeKind           = schema.GroupKind{Kind: "Node"}
	podKind            = schema.GroupKind{Kind: "Pod"}
	claimKind          = schema.GroupKind{Kind: "PersistentVolumeClaim"}
	volumeKind         = schema.GroupKind{Kind: "PersistentVolume"}
	serviceKind        = schema.GroupKind{Kind: "Service"}
	serviceAccountKind = schema.GroupKind{Kind: "ServiceAccount"}
	deploymentKind     = schema.GroupKind{Group: "apps", Kind: "Deployment"}
	replicaSetKind     = schema.GroupKind{Group: "apps", Kind: "ReplicaSet"}
	statefulSetKind    = schema.GroupKind{Group: "apps", Kind: "StatefulSet"}
	daemonSetKind      = schema.GroupKind{Group: "apps", Kind: "DaemonSet"}
	revisionKind       = schema.GroupKind{Group: "apps", Kind: "ControllerRevision"}
	jobKind            = schema.GroupKind{Group: "batch", Kind: "Job"}
	budgetKind         = schema.GroupKind{Group: "policy", Kind: "PodDisruptionBudget"}
	endpointSliceKind  = schema.GroupKind{Group: "discovery.k8s.io", Kind: "EndpointSlice"}
)

// worker is one of the simulated controllers.
type worker int

// The first worker that has work goes first. Those of owned kinds come before their owners', so
// an owner writes its status once, when everything below it is done.
const (
	collector worker = iota
	claims
	volumes
	kubelet
	replicaSets
	statefulSets
	daemonSets
	jobs
	deployments
	endpoints
	budgets
	namespaces
	workerCount
)

var workerOfKind = map[schema.GroupKind]worker{
	claimKind: claims, volumeKind: volumes, podKind: kubelet, replicaSetKind: replicaSets,
	statefulSetKind: statefulSets, daemonSetKind: daemonSets, jobKind: jobs,
	deploymentKind: deployments, serviceKind: endpoints, budgetKind: budgets, namespaceKind: namespaces,
}

func (s *Simulator) reconcile(ctx context.Context, by worker, subject *node) error {
	if s.options.DeletionsOnly && by != collector && !subject.deleting {
		return nil
	}
	switch by {
	case collector:
		return s.collect(ctx, subject)
	case namespaces:
		return s.reconcileNamespace(ctx, subject)
	case claims:
		return s.reconcileClaim(ctx, subject)
	case volumes:
		return s.reconcileVolume(ctx, subject)
	case kubelet:
		return s.reconcilePod(ctx, subject)
	}
	if subject.terminating() || s.view.namespaceTerminating(subject.key.Namespace) {
		return nil
	}
	switch by {
	case replicaSets:
		return s.reconcileReplicaSet(ctx, subject)
	case statefulSets:
		return s.reconcileStatefulSet(ctx, subject)
	case daemonSets:
		return s.reconcileDaemonSet(ctx, subject)
	case jobs:
		return s.reconcileJob(ctx, subject)
	case deployments:
		return s.reconcileDeployment(ctx, subject)
	case budgets:
		return s.reconcileBudget(ctx, subject)
	default:
		return s.reconcileService(ctx, subject)
	}
}

// absorb brings the view up to a change and wakes the workers that it concerns. The reply to each
// of the simulator's own writes is absorbed at once, so the same change is no news when it arrives.
func (s *Simulator) absorb(change kube.Change, own bool) (key kube.Key, isNew bool) {
	key = kube.KeyOf(change.Object)
	before := s.view.objects[key]
	if change.Type == watch.Deleted {
		if before == nil || before.uid != change.Object.GetUID() {
			s.wakeBehind(key)
			s.collectDependents(change.Object.GetUID())
			return key, false
		}
		s.forget(before)
		return key, true
	}
	if version := versionOf(change.Object); before != nil && version <= before.version {
		if version == before.version && before.decoded == nil && change.Object.GetAPIVersion() == before.object.GetAPIVersion() {
			before.decoded = change.Typed
		}
		return key, false
	}
	after := newNode(key, change)
	if before != nil && before.uid != after.uid {
		s.forget(before)
		before = nil
	}
	if before != nil {
		after.deleteSent = before.deleteSent
		after.statusTaken = before.statusTaken || s.options.ManualWorkloads && !own &&
			!reflect.DeepEqual(before.object.Object["status"], after.object.Object["status"])
		s.view.remove(before)
		s.wakeRelated(before)
	}
	s.view.add(after)
	s.wakeCollector(before, after)
	if responsible, found := workerOfKind[key.GroupKind()]; found {
		s.enqueue(responsible, key)
	}
	s.wakeRelated(after)
	return key, true
}

func (s *Simulator) forget(gone *node) {
	s.view.remove(gone)
	s.collectDependents(gone.uid)
	s.wakeRelated(gone)
}

func (s *Simulator) collectDependents(gone types.UID) {
	for _, dependent := range s.view.dependents[gone].sorted() {
		dependent.goneOwner = gone
		s.enqueue(collector, dependent.key)
	}
}

func (s *Simulator) wakeBehind(key kube.Key) {
	for _, waiting := range s.behind[key] {
		s.enqueue(waiting.worker, waiting.key)
	}
	delete(s.behind, key)
}

// wakeRelated wakes the workers of other objects that depend on one state of an object.
func (s *Simulator) wakeRelated(changed *node) {
	s.wakeBehind(changed.key)
	for _, reference := range changed.owners {
		owner := s.view.owner(changed, reference)
		if owner == nil {
			continue
		}
		if owner.awaitsDependents() || owner.orphansDependents() {
			s.enqueue(collector, owner.key)
		}
		if responsible, found := workerOfKind[owner.key.GroupKind()]; found && isController(reference) {
			s.enqueue(responsible, owner.key)
		}
	}
	if s.view.namespaceTerminating(changed.key.Namespace) {
		s.enqueue(namespaces, keyOf(namespaceKind, "", changed.key.Namespace))
	}
	switch changed.key.GroupKind() {
	case podKind:
		for _, name := range changed.claimNames() {
			s.enqueue(claims, keyOf(claimKind, changed.key.Namespace, name))
		}
		for _, selecting := range s.view.selectorsOf(changed) {
			s.enqueue(workerOfKind[selecting.key.GroupKind()], selecting.key)
		}
	case serviceAccountKind:
		if changed.key.Name == defaultServiceAccount {
			s.enqueue(namespaces, keyOf(namespaceKind, "", changed.key.Namespace))
		}
	case anyDefinition.GroupKind():
		s.wakeBehind(anyDefinition)
	case nodeKind:
		for _, set := range s.view.ofKind[daemonSetKind].sorted() {
			s.enqueue(daemonSets, set.key)
		}
	}
}

func keyOf(kind schema.GroupKind, namespace, name string) kube.Key {
	return kube.Key{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}
