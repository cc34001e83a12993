package run

import (
	"errors"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/engine/record"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// cleaner ends a run.
type cleaner struct{ *Run }

// cleanUp deletes the reconciled objects and waits for what the controllers made to go, for the
// cleanup check to judge. The fixtures go last, most of them with the world.
func (r cleaner) cleanUp() error {
	if err := r.Mocks.unscript(); err != nil {
		return err
	}
	if err := r.Supervisor.Start(r.Supervisor.Controllers...); err != nil {
		return err
	}
	if err := r.Scheduler.Settle(); err != nil {
		return err
	}
	r.mark(history.CleanupBegan, "")
	r.Supervisor.BypassWebhooks()
	for _, generation := range slices.Backward(ByDepth(r.reconciledRoots(), r.Recorder.Objects())) {
		for _, object := range generation {
			if err := r.Objects.Discard(object); err != nil {
				return err
			}
		}
		if err := r.Scheduler.Settle(); err != nil {
			return err
		}
	}
	if err := r.awaitLeftovers(); err != nil {
		return err
	}
	if err := r.discardGuardedFixtures(); err != nil {
		return err
	}
	r.mark(history.CleanupEnded, "")
	return nil
}

// discardGuardedFixtures deletes the fixtures that still carry a controller's finalizer, to see it
// cleared.
func (r cleaner) discardGuardedFixtures() error {
	added := record.Query(r.Recorder, func(h *history.History) map[kube.Key][]string {
		added := map[kube.Key][]string{}
		for _, entry := range h.Entries {
			if entry.Request == nil || len(entry.Request.Writes) != 1 {
				continue
			}
			if write := entry.Request.Writes[0]; write.Before != nil && write.After != nil {
				had := write.Before.GetFinalizers()
				fresh := slices.DeleteFunc(write.After.GetFinalizers(), func(name string) bool { return slices.Contains(had, name) })
				added[entry.Request.Key] = append(added[entry.Request.Key], fresh...)
			}
		}
		return added
	})
	discarded := false
	for _, key := range r.Objects.created {
		fixture := r.Recorder.Object(key)
		guarded := func(name string) bool { return slices.Contains(added[key], name) }
		if fixture == nil || r.Objects.setup[key] || fixture.GetDeletionTimestamp() != nil || !slices.ContainsFunc(fixture.GetFinalizers(), guarded) {
			continue
		}
		if err := r.Objects.Discard(fixture); err != nil {
			return err
		}
		discarded = true
	}
	if !discarded {
		return nil
	}
	return errors.Join(r.Scheduler.Settle(), r.awaitLeftovers())
}

// reconciledRoots returns the scenario's own objects that a controller is in charge of. Those that
// a controller made must go with them.
func (r cleaner) reconciledRoots() []*kube.Object {
	roots := map[kube.Key]*kube.Object{}
	for _, key := range r.Objects.created {
		if object := r.Recorder.Object(key); object != nil && r.Supervisor.Reconciles(key) && !r.Objects.setup[key] {
			roots[key] = object
		}
	}
	return SortedObjects(roots)
}

// SortedObjects orders objects by their keys.
func SortedObjects(objects map[kube.Key]*kube.Object) []*kube.Object {
	var sorted []*kube.Object
	for _, key := range slices.SortedFunc(maps.Keys(objects), kube.Key.Compare) {
		sorted = append(sorted, objects[key])
	}
	return sorted
}

// ByDepth groups objects by how many owners stand above them, the topmost first.
func ByDepth(objects []*kube.Object, all map[kube.Key]*kube.Object) [][]*kube.Object {
	byUID := map[types.UID]*kube.Object{}
	for _, object := range all {
		byUID[object.GetUID()] = object
	}
	depths := map[types.UID]int{}
	var depthOf func(*kube.Object) int
	depthOf = func(object *kube.Object) int {
		uid := object.GetUID()
		if _, known := depths[uid]; !known {
			depths[uid] = 0 // Ends a cycle of owners.
			for _, reference := range object.GetOwnerReferences() {
				if owner := byUID[reference.UID]; owner != nil {
					depths[uid] = max(depths[uid], depthOf(owner)+1)
				}
			}
		}
		return depths[uid]
	}
	grouped := map[int][]*kube.Object{}
	for _, object := range objects {
		depth := depthOf(object)
		grouped[depth] = append(grouped[depth], object)
	}
	var groups [][]*kube.Object
	for _, depth := range slices.Sorted(maps.Keys(grouped)) {
		groups = append(groups, grouped[depth])
	}
	return groups
}

func (r cleaner) awaitLeftovers() error {
	// A time to live may be what removes an object.
	defer r.Scheduler.RunSchedules()()
	nothingLeft := func() (bool, error) { return len(record.Query(r.Recorder, check.Leftovers)) == 0, nil }
	if len(r.Objects.finalizers) > 0 {
		// The scenario may have given an object the controller's own finalizer, so that goes first.
		if gone, err := r.Scheduler.Await(r.Timing.Quiet, nothingLeft); gone || err != nil {
			return err
		}
		for _, key := range slices.SortedFunc(maps.Keys(r.Objects.finalizers), kube.Key.Compare) {
			added := r.Objects.finalizers[key]
			if err := r.Objects.DropFinalizers(r.Recorder.Object(key), func(name string) bool { return slices.Contains(added, name) }); err != nil {
				return err
			}
		}
	}
	patience := r.Timing.RecoverWithin
	if r.Purpose == Baseline || r.leftoversAreWaived() {
		patience = r.Timing.Quiet
	}
	_, err := r.awaitHistory(patience, nothingLeft)
	return err
}

// leftoversAreWaived saves the wait for objects that are allowed to stay.
func (r cleaner) leftoversAreWaived() bool {
	left := record.Query(r.Recorder, check.Leftovers)
	findings := make([]verdict.Finding, len(left))
	for i := range left {
		findings[i] = verdict.Finding{Check: scenario.CheckCleanup, Severity: verdict.SeverityError, Object: &left[i]}
	}
	return r.allWaived(findings...)
}
