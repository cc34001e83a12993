package check

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Leftovers lists what the cleanup check would report if the run ended now.
func Leftovers(h *history.History) []kube.Key {
	var keys []kube.Key
	for _, r := range leftovers(model.New(h).Advance(len(h.Entries))) {
		keys = append(keys, r.Key)
	}
	return keys
}

func leftovers(cluster *model.Cluster) []*model.Record {
	var left []*model.Record
	for _, r := range cluster.Records {
		// If the pod that holds a claim should have gone, that is the leftover.
		waitsForPod := r.Live && model.Terminating(r.Object) && len(r.Object.GetFinalizers()) == 1 && cluster.Mounted(r.Object)
		if r.Live && !kube.IsEventOrLock(r.Object) && !waitsForPod && (stuck(cluster, r) || leaked(cluster, r)) {
			left = append(left, r)
		}
	}
	return left
}

// stuck reports whether an object's deletion waits, and a controller is responsible for it.
func stuck(cluster *model.Cluster, r *model.Record) bool {
	return model.Terminating(r.Object) && (r.Creator != "" || r.FinalizerBy != "" || cluster.Reconciler(r.Key.GroupKind()) != "")
}

// leaked reports whether a controller made an object that nothing will remove. It is no leak if
// it has an ancestor that may stay: one that was orphaned, installed, or made by no controller.
func leaked(cluster *model.Cluster, r *model.Record) bool {
	return r.Creator != "" && cluster.Made(r.Creator, r.Object) && !cluster.Installed[r.Key] && !cluster.AnyAncestor(r.Object, func(_ metav1.OwnerReference, owner *model.Record) bool {
		return owner != nil && owner.Live && !model.Terminating(owner.Object) &&
			(cluster.Released(owner, owner.Object) || cluster.Installed[owner.Key] || owner.Given || owner.Creator == "" && len(owner.AllOwners) == 0)
	})
}

func cleanup(h *history.History, found *findings) {
	cleanupOfNamespaces(h, found)
	end := model.FindMark(h, 0, history.CleanupEnded)
	if end == len(h.Entries) {
		return
	}
	cluster := model.New(h).Advance(end)
	left := leftovers(cluster)
	isLeft := make(map[*model.Record]bool, len(left))
	for _, r := range left {
		isLeft[r] = true
	}
	// Objects that only wait for another leftover are not the cause, unless they wait in a cycle.
	causes := slices.DeleteFunc(slices.Clone(left), func(r *model.Record) bool {
		if model.Terminating(r.Object) {
			return len(ownFinalizers(r.Object)) == 0
		}
		return cluster.AnyAncestor(r.Object, func(_ metav1.OwnerReference, owner *model.Record) bool { return isLeft[owner] })
	})
	if len(causes) == 0 {
		causes = left
	}
	reportLeftovers(cluster, end, causes, found)
}

func reportLeftovers(cluster *model.Cluster, end int, left []*model.Record, found *findings) {
	for _, r := range left {
		finding := verdict.Finding{Check: scenario.CheckCleanup, Controller: cluster.Responsible(r), Object: &r.Key}
		if model.Terminating(r.Object) {
			finding.Cause = "finalizer"
			finding.Message = fmt.Sprintf("%s was deleted and never went away", r.Key)
			if finalizers := r.Object.GetFinalizers(); len(finalizers) > 0 {
				finding.Message += ": nothing cleared the finalizer " + strings.Join(finalizers, ", ")
			}
		} else {
			finding.Cause = "left behind"
			finding.Message = fmt.Sprintf("%s, which %s made, stayed after the reconciled objects were deleted", r.Key, r.Creator)
			if len(r.Object.GetOwnerReferences()) == 0 {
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
