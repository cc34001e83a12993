package check

import (
	"cmp"
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

func judgeRepairs(e Evidence) Outcome {
	if !e.AllStepsPlayed {
		return Outcome{NotJudged: "the run stopped before a deleted child had its time to come back"}
	}
	return Outcome{Findings: Repairs(e.History)}
}

// Repairs reports the children that the scenario deleted and that have not come back by the end of
// the steps, or by now. A child is owed only while its owner lives and its controller runs.
func Repairs(h *history.History) []verdict.Finding {
	end := endOfSteps(h)
	w := newWorld(h).advance(end)
	restores := map[int]bool{}
	for i := range h.Entries[:end] {
		if isMark(&h.Entries[i], history.Restored) {
			restores[h.Entries[i].Step] = true
		}
	}
	found := newFindings(h)
	for i := range h.Entries[:end] {
		entry := &h.Entries[i]
		if entry.Input == nil || entry.Input.Verb != "delete" || restores[entry.Step] {
			continue
		}
		for _, write := range entry.Input.Writes {
			if write.Before == nil || !stored(write) {
				continue
			}
			child := w.record(write.Before)
			if owner, controller := w.debtor(child, write.Before); controller != "" && !w.replaced(child, owner, startOfStep(h, i)) {
				found.add(i, verdict.Finding{
					Check: scenario.CheckRepairs, Cause: "not repaired", Controller: controller, Object: &child.key,
					Message: fmt.Sprintf("%s, a child of %s, was deleted and %s did not bring it back", child.key, owner.key, controller),
				})
			}
		}
	}
	return found.list
}

// debtor returns the owner of a child in the given state, and the running controller that must keep
// the child in being. That is "" if none must.
func (w *world) debtor(child *record, state *kube.Object) (owner *record, controller string) {
	owner = w.byUID[controllingUID(state)]
	if owner == nil || !owner.live || terminating(owner.object) || finished(state) || w.mounted(state) {
		return nil, ""
	}
	if controller = cmp.Or(child.maker, w.reconciler(owner.key.GroupKind())); w.stopped[controller] {
		return nil, ""
	}
	return owner, controller
}

// startOfStep goes back to where a step began, since a controller may answer a write before the
// write is recorded.
func startOfStep(h *history.History, entry int) int {
	for entry > 0 && h.Entries[entry-1].Step == h.Entries[entry].Step {
		entry--
	}
	return entry
}

// replaced reports whether a successor has appeared since an entry: under the child's name, or
// under any name with the same owner.
func (w *world) replaced(child, owner *record, since int) bool {
	return slices.ContainsFunc(w.records, func(r *record) bool {
		return r != child && r.born >= since && r.key.GroupKind() == child.key.GroupKind() &&
			(r.key == child.key || slices.Contains(r.everOwners, owner.object.GetUID()))
	})
}

// finished reports whether a child is work that has run to its end, and must not run again.
func finished(child *kube.Object) bool {
	switch key := kube.KeyOf(child); {
	case key.Group == "" && key.Kind == "Pod":
		phase, _, _ := unstructured.NestedString(child.Object, "status", "phase")
		return phase == "Succeeded" || phase == "Failed"
	case key.Group == "batch" && key.Kind == "Job":
		conditions, _, _ := unstructured.NestedSlice(child.Object, "status", "conditions")
		return slices.ContainsFunc(conditions, func(item any) bool {
			condition, _ := item.(map[string]any)
			return (condition["type"] == "Complete" || condition["type"] == "Failed") && condition["status"] == string(metav1.ConditionTrue)
		})
	}
	return false
}
