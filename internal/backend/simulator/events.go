package simulator

import (
	"reflect"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
)

// handleChange updates the cache, and enqueues the objects that the change affects. The reply to each
// of the simulator's own writes is handled at once, so its watch event is ignored later.
func (s *Simulator) handleChange(change kube.Change, own bool) (key kube.Key, isNew bool) {
	key = kube.KeyOf(change.Object)
	before := s.cache.objects[key]
	if change.Type == watch.Deleted {
		if before == nil || before.uid != change.Object.GetUID() {
			s.enqueueWaiting(key)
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
	after := s.newEntry(key, change)
	if before != nil && before.uid != after.uid {
		s.forget(before)
		before = nil
	}
	if before != nil {
		after.deleteSent, after.course = before.deleteSent, before.course
		after.statusOverridden = before.statusOverridden || s.options.ManualWorkloads && !own &&
			!reflect.DeepEqual(before.object.Object["status"], after.object.Object["status"])
		s.cache.remove(before)
		s.enqueueRelated(before)
	}
	s.cache.add(after)
	s.enqueueForCollector(before, after)
	s.enqueueObject(after)
	s.enqueueRelated(after)
	return key, true
}

func (s *Simulator) forget(gone *entry) {
	s.cache.remove(gone)
	s.stopTimers(task{gone.worker, gone.key})
	delete(s.jobs, gone.uid)
	delete(s.cronJobs, gone.uid)
	delete(s.issued, gone.uid)
	s.collectDependents(gone.uid)
	s.enqueueRelated(gone)
}

func (s *Simulator) collectDependents(gone types.UID) {
	for _, dependent := range s.cache.dependents[gone].sorted() {
		dependent.goneOwner = gone
		s.enqueue(collector, dependent.key)
	}
}

func (s *Simulator) enqueueWaiting(key kube.Key) {
	for _, waiting := range s.waiting[key] {
		s.enqueue(waiting.worker, waiting.key)
	}
	delete(s.waiting, key)
}

// enqueueRelated enqueues the other objects that depend on one state of an object.
func (s *Simulator) enqueueRelated(changed *entry) {
	s.enqueueWaiting(changed.key)
	for _, reference := range changed.owners {
		owner := s.cache.owner(changed, reference)
		if owner == nil {
			continue
		}
		if owner.awaitsDependents() || owner.orphansDependents() {
			s.enqueue(collector, owner.key)
		}
		if isController(reference) {
			s.enqueueObject(owner)
		}
	}
	if s.cache.namespaceTerminating(changed.key.Namespace) {
		s.enqueueKey(keyOf(namespaceKind, "", changed.key.Namespace))
	}
	kind := changed.key.GroupKind()
	switch kind {
	case podKind:
		for _, selecting := range s.cache.selectorsOf(changed) {
			s.enqueueObject(selecting)
		}
	case anyCRD.GroupKind():
		s.enqueueWaiting(anyCRD)
	}
	for _, handle := range s.controllers.watchers[kind] {
		handle(s, changed)
	}
}

func keyOf(kind schema.GroupKind, namespace, name string) kube.Key {
	return kube.Key{Group: kind.Group, Kind: kind.Kind, Namespace: namespace, Name: name}
}
