package check

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// Leftovers lists what the cleanup check would blame if the run ended now.
func Leftovers(h *history.History) []kube.Key {
	var keys []kube.Key
	for _, r := range newWorld(h).advance(len(h.Entries)).leftovers() {
		keys = append(keys, r.key)
	}
	return keys
}

func (w *world) leftovers() []*record {
	var left []*record
	for _, r := range w.records {
		// If the pod that holds a claim should have gone, that is the leftover.
		waitsForPod := r.live && terminating(r.object) && len(r.object.GetFinalizers()) == 1 && w.mounted(r.object)
		if r.live && !r.key.IsChatter() && !waitsForPod && (w.stuck(r) || w.leaked(r)) {
			left = append(left, r)
		}
	}
	return left
}

// stuck reports whether an object's deletion waits, and a controller answers for that.
func (w *world) stuck(r *record) bool {
	return terminating(r.object) && (r.maker != "" || r.guard != "" || w.reconciler(r.key.GroupKind()) != "")
}

// leaked reports whether a controller made an object that nothing will remove. What hangs from a
// released object, from the installation or from what no controller made goes when that does.
func (w *world) leaked(r *record) bool {
	return r.maker != "" && w.made(r.maker, r.object) && !w.installed[r.key] && !w.anyAncestor(r.object, func(_ metav1.OwnerReference, owner *record) bool {
		return owner != nil && owner.live && !terminating(owner.object) &&
			(w.released(owner, owner.object) || w.installed[owner.key] || owner.given || owner.maker == "" && len(owner.everOwners) == 0)
	})
}

func cleanup(h *history.History, found *findings) {
	end := findMark(h, 0, history.CleanupEnded)
	if end == len(h.Entries) {
		return
	}
	w := newWorld(h).advance(end)
	left := w.leftovers()
	isLeft := make(map[*record]bool, len(left))
	for _, r := range left {
		isLeft[r] = true
	}
	// Objects that only wait for another leftover are not the cause, unless they wait in a ring.
	causes := slices.DeleteFunc(slices.Clone(left), func(r *record) bool {
		if terminating(r.object) {
			return len(ownFinalizers(r.object)) == 0
		}
		return w.anyAncestor(r.object, func(_ metav1.OwnerReference, owner *record) bool { return isLeft[owner] })
	})
	if len(causes) == 0 {
		causes = left
	}
	for _, r := range causes {
		finding := verdict.Finding{Check: scenario.CheckCleanup, Controller: w.responsible(r), Object: &r.key}
		if terminating(r.object) {
			finding.Cause = "finalizer"
			finding.Message = fmt.Sprintf("%s was deleted and never went away", r.key)
			if finalizers := r.object.GetFinalizers(); len(finalizers) > 0 {
				finding.Message += ": nothing cleared the finalizer " + strings.Join(finalizers, ", ")
			}
		} else {
			finding.Cause = "left behind"
			finding.Message = fmt.Sprintf("%s, which %s made, stayed after the reconciled objects were deleted", r.key, r.maker)
			if len(r.object.GetOwnerReferences()) == 0 {
				finding.Message += "; it has no owner reference"
			}
		}
		found.add(end, finding)
	}
}

// ownFinalizers leaves out those of the garbage collector.
func ownFinalizers(object *kube.Object) []string {
	return slices.DeleteFunc(object.GetFinalizers(), func(name string) bool {
		return name == metav1.FinalizerDeleteDependents || name == metav1.FinalizerOrphanDependents
	})
}
