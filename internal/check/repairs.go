package check

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func judgeRepairs(e Evidence) Outcome {
	if !e.AllStepsPlayed {
		return Outcome{NotJudged: "the run stopped before a deleted child had its time to come back"}
	}
	return Outcome{Findings: Repairs(e.History)}
}

// Repairs reports the children that the scenario deleted and that have not come back by the end of
// the steps, or by now, and warns of those that it edited. Only a running controller must repair a child, and only while its owner exists.
func Repairs(h *history.History) []verdict.Finding {
	end := model.EndOfSteps(h)
	cluster := model.New(h).Advance(end)
	restores := map[int]bool{}
	for i := range h.Entries[:end] {
		if model.IsMark(&h.Entries[i], history.Restored) {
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
			if write.Before == nil || !model.Stored(write) {
				continue
			}
			child := cluster.RecordOf(write.Before)
			if owner, controller := cluster.Repairer(child, write.Before); controller != "" && !replaced(cluster, child, owner, startOfStep(h, i)) {
				found.add(i, verdict.Finding{
					Check: scenario.CheckRepairs, Cause: "not repaired", Controller: controller, Object: &child.Key,
					Message: fmt.Sprintf("%s, a child of %s, was deleted and %s did not bring it back", child.Key, owner.Key, controller),
				})
			}
		}
	}
	unreverted(h, cluster, found)
	return found.list
}

// startOfStep goes back to where a step began, since a controller may answer a write before the
// write is recorded.
func startOfStep(h *history.History, entry int) int {
	for entry > 0 && h.Entries[entry-1].Step == h.Entries[entry].Step {
		entry--
	}
	return entry
}

// replaced reports whether a replacement has appeared since an entry: under the child's name, or
// under any name with the same owner.
func replaced(cluster *model.Cluster, child, owner *model.Record, since int) bool {
	return slices.ContainsFunc(cluster.Records, func(r *model.Record) bool {
		return r != child && r.FirstSeen >= since && r.Key.GroupKind() == child.Key.GroupKind() &&
			(r.Key == child.Key || slices.Contains(r.AllOwners, owner.Object.GetUID()))
	})
}
