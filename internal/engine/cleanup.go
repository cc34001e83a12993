package engine

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// cleanUp deletes the reconciled objects and waits for what the controllers made to go, for the
// cleanup check to judge. The fixtures go last, most of them with the world.
func (r *run) cleanUp() error {
	if err := r.unscriptMocks(); err != nil {
		return err
	}
	if err := r.eachMember(scenario.Lifecycle{}, r.start); err != nil {
		return err
	}
	if err := r.settle(); err != nil {
		return err
	}
	r.mark(history.CleanupBegan, "")
	r.bypassWebhooks(true)
	for _, generation := range slices.Backward(byDepth(r.reconciledRoots(), r.recorder.Objects())) {
		for _, object := range generation {
			if err := r.discard(object); err != nil {
				return err
			}
		}
		if err := r.settle(); err != nil {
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
func (r *run) discardGuardedFixtures() error {
	added := ask(r, func(h *history.History) map[kube.Key][]string {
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
	for _, key := range r.authored.created {
		fixture := r.recorder.Object(key)
		guarded := func(name string) bool { return slices.Contains(added[key], name) }
		if fixture == nil || r.authored.setup[key] || fixture.GetDeletionTimestamp() != nil || !slices.ContainsFunc(fixture.GetFinalizers(), guarded) {
			continue
		}
		if err := r.discard(fixture); err != nil {
			return err
		}
		discarded = true
	}
	if !discarded {
		return nil
	}
	return errors.Join(r.settle(), r.awaitLeftovers())
}

// reconciledRoots returns the scenario's own objects that a controller is in charge of. Those that
// a controller made must go with them.
func (r *run) reconciledRoots() []*kube.Object {
	roots := map[kube.Key]*kube.Object{}
	for _, key := range r.authored.created {
		if object := r.recorder.Object(key); object != nil && r.reconciled(key) && !r.authored.setup[key] {
			roots[key] = object
		}
	}
	return sortedObjects(roots)
}

func (r *run) reconciled(key kube.Key) bool {
	return slices.ContainsFunc(r.members, func(m *member) bool { return slices.Contains(m.Reconciles, key.GroupKind()) })
}

func sortedObjects(objects map[kube.Key]*kube.Object) []*kube.Object {
	var sorted []*kube.Object
	for _, key := range slices.SortedFunc(maps.Keys(objects), kube.Key.Compare) {
		sorted = append(sorted, objects[key])
	}
	return sorted
}

// byDepth groups objects by how many owners stand above them, the topmost first.
func byDepth(objects []*kube.Object, all map[kube.Key]*kube.Object) [][]*kube.Object {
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

func (r *run) resourceOf(object *kube.Object) (kube.Resource, error) {
	return r.directory.ForVersion(r.ctx, object.GroupVersionKind())
}

// discard deletes an object that may be gone already.
func (r *run) discard(object *kube.Object) error {
	resource, err := r.resourceOf(object)
	if err != nil {
		return err
	}
	r.recorder.Provoke()
	if err := r.remove(resource, object, metav1.DeletePropagationBackground); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (r *run) awaitLeftovers() error {
	nothingLeft := func() (bool, error) { return len(ask(r, check.Leftovers)) == 0, nil }
	if len(r.authored.finalizers) > 0 {
		// The scenario may have given an object the controller's own finalizer, so that goes first.
		if gone, err := r.await(r.timing.quiet, nothingLeft); gone || err != nil {
			return err
		}
		for _, key := range slices.SortedFunc(maps.Keys(r.authored.finalizers), kube.Key.Compare) {
			added := r.authored.finalizers[key]
			if err := r.dropFinalizers(r.recorder.Object(key), func(name string) bool { return slices.Contains(added, name) }); err != nil {
				return err
			}
		}
	}
	patience := r.timing.recoverWithin
	if r.purpose == learning || r.leftoversAreWaived() {
		patience = r.timing.quiet
	}
	_, err := r.await(patience, nothingLeft)
	return err
}

// leftoversAreWaived saves the wait for objects that are allowed to stay.
func (r *run) leftoversAreWaived() bool {
	return ask(r, func(h *history.History) bool {
		left := check.Leftovers(h)
		findings := make([]verdict.Finding, len(left))
		for i := range left {
			findings[i] = verdict.Finding{Check: scenario.CheckCleanup, Severity: verdict.SeverityError, Object: &left[i]}
		}
		kept, _ := r.trial.waive(played{pass: r.pass, history: h}, findings)
		return len(kept) == 0
	})
}

// dropFinalizers removes some finalizers from an object, which may be nil or gone.
func (r *run) dropFinalizers(object *kube.Object, drop func(string) bool) error {
	if object == nil || !slices.ContainsFunc(object.GetFinalizers(), drop) {
		return nil
	}
	resource, err := r.resourceOf(object)
	if err != nil {
		return err
	}
	r.recorder.Provoke()
	return retry.RetryOnConflict(retry.DefaultRetry, func() error {
		current, err := r.get(target{resource, kube.KeyOf(object)})
		if current == nil {
			return err
		}
		body, err := json.Marshal(map[string]any{"metadata": map[string]any{
			"resourceVersion": current.GetResourceVersion(), "finalizers": slices.DeleteFunc(current.GetFinalizers(), drop),
		}})
		if err != nil {
			return err
		}
		if _, err = r.patch(resource, current, kube.Patch{Type: types.MergePatchType, Body: body}); apierrors.IsNotFound(err) {
			return nil
		}
		return err
	})
}
