package check

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Restores reports each restore that did not bring back the state before it, or caused an effect.
func (b *Baseline) Restores(h *history.History) []verdict.Finding {
	found := newFindings(h)
	for mark := range h.Entries {
		if !model.IsMark(&h.Entries[mark], history.Restored) {
			continue
		}
		end := model.FindMark(h, mark, history.Checkpoint)
		mismatches, ok := b.acrossRestore(h, mark, end)
		if !ok {
			continue
		}
		for i := mark; i < min(end, model.EndOfSteps(h)); i++ {
			if call := h.Entries[i].Call; call != nil && call.IsEffect() && !b.states.CallsPeriodically(call.Mock, call.Route) {
				found.add(i, verdict.Finding{
					Check: scenario.CheckEffects, Cause: "restore " + call.Route, Mock: call.Mock,
					Message: fmt.Sprintf("after the restore, %s of mock %s took effect again", call.Route, call.Mock),
				})
			}
		}
		if end == len(h.Entries) {
			continue
		}
		for _, m := range mismatches {
			finding := mismatchFinding(m, "after the restore", "before")
			finding.Cause = "restore " + finding.Cause
			found.add(end, finding)
		}
	}
	return found.list
}

// RestoreDiffers reports whether the present state is unlike that before the latest restore.
func (b *Baseline) RestoreDiffers(h *history.History) bool {
	for mark := len(h.Entries) - 1; mark >= 0; mark-- {
		if model.IsMark(&h.Entries[mark], history.Restored) {
			mismatches, _ := b.acrossRestore(h, mark, len(h.Entries))
			return slices.ContainsFunc(mismatches, equiv.Mismatch.WorthWaiting)
		}
	}
	return false
}

// acrossRestore compares the checkpoint before a Restored mark with the state at end. The two are
// not comparable if work was outstanding, if the scenario did not put back the statuses that it had
// written, or if it did more than that.
func (b *Baseline) acrossRestore(h *history.History, mark, end int) (mismatches []equiv.Mismatch, ok bool) {
	start := mark
	for start >= 0 && !model.IsMark(&h.Entries[start], history.Checkpoint) {
		start--
	}
	if start < 0 || awaitsReply(h.Entries[:start]) {
		return nil, false
	}
	for i := start; i < min(end, model.EndOfSteps(h)); i++ {
		entry := &h.Entries[i]
		if model.IsInput(entry) && entry.Step != h.Entries[mark].Step && (i < mark || entry.Input.Subresource != "status") {
			return nil, false
		}
	}
	cluster := model.New(h).Advance(start)
	if len(cluster.Stopped) > 0 || slices.ContainsFunc(cluster.Records, func(r *model.Record) bool { return r.Live && !equiv.Derived(r) && model.Terminating(r.Object) }) {
		return nil, false
	}
	before := equiv.Snapshot(cluster)
	scripted := slices.DeleteFunc(slices.Clone(cluster.Records), func(r *model.Record) bool { return !r.Live || !r.StatusGiven })
	cluster.Advance(end)
	for _, original := range scripted {
		if restored := cluster.ByUID[h.Entries[mark].Mark.Copies[original.Object.GetUID()]]; restored == nil || !restored.StatusGiven {
			return nil, false
		}
	}
	return b.states.CompareAcrossRestore(before, cluster), true
}

// awaitsReply reports whether the last external call has had no answer, which leaves its reconcile half done.
func awaitsReply(entries []history.Entry) bool {
	for _, entry := range slices.Backward(entries) {
		if entry.Call != nil {
			return entry.Call.Code == 0
		}
	}
	return false
}
