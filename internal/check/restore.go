package check

import (
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// Restores reports each restore that did not bring back the state before it, or caused an effect.
func (b *Baseline) Restores(h *history.History) []verdict.Finding {
	found := newFindings(h)
	for mark := range h.Entries {
		if !isMark(&h.Entries[mark], history.Restored) {
			continue
		}
		end := findMark(h, mark, history.Checkpoint)
		mismatches, fair := b.acrossRestore(h, mark, end)
		if !fair {
			continue
		}
		for i := mark; i < min(end, endOfSteps(h)); i++ {
			if call := h.Entries[i].Call; call != nil && call.IsEffect() && !b.rhythm[beat{route: route{call.Mock, call.Route}}] {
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
			finding := m.finding("after the restore", "before")
			finding.Cause = "restore " + finding.Cause
			found.add(end, finding)
		}
	}
	return found.list
}

// RestoreDiffers reports whether the present state is unlike that before the latest restore.
func (b *Baseline) RestoreDiffers(h *history.History) bool {
	for mark := len(h.Entries) - 1; mark >= 0; mark-- {
		if isMark(&h.Entries[mark], history.Restored) {
			mismatches, _ := b.acrossRestore(h, mark, len(h.Entries))
			return len(mismatches) > 0
		}
	}
	return false
}

// acrossRestore compares the checkpoint before a Restored mark with the state at end. The two are
// not comparable if work was outstanding, if the scenario did not put back the statuses that it had
// written, or if it did more than that.
func (b *Baseline) acrossRestore(h *history.History, mark, end int) (mismatches []mismatch, fair bool) {
	start := mark
	for start >= 0 && !isMark(&h.Entries[start], history.Checkpoint) {
		start--
	}
	if start < 0 || awaitsReply(h.Entries[:start]) {
		return nil, false
	}
	for i := start; i < min(end, endOfSteps(h)); i++ {
		entry := &h.Entries[i]
		if isInput(entry) && entry.Step != h.Entries[mark].Step && (i < mark || entry.Input.Subresource != "status") {
			return nil, false
		}
	}
	w := newWorld(h).advance(start)
	if len(w.stopped) > 0 || slices.ContainsFunc(w.records, func(r *record) bool { return r.live && !derived(r) && terminating(r.object) }) {
		return nil, false
	}
	before := w.snapshot()
	scripted := slices.DeleteFunc(slices.Clone(w.records), func(r *record) bool { return !r.live || !r.statusGiven })
	generations := map[string]bool{}
	for _, r := range w.records {
		generations[fmt.Sprintf(`"%d"`, r.object.GetGeneration())] = true
	}
	w.advance(end)
	for _, original := range scripted {
		if restored := w.byUID[h.Entries[mark].Mark.Copies[original.object.GetUID()]]; restored == nil || !restored.statusGiven {
			return nil, false
		}
	}
	return dropFields(b.rhythm.excuse(b.noise.compare(before, w.snapshot())), func(object kube.Key, d verdict.Difference) bool {
		// A status that no controller of the run is in charge of is lost for good, and a label or an
		// annotation that copies a generation starts again with it.
		return diff.Covers("status", d.Path) && w.reconciler(object.GroupKind()) == "" ||
			strings.Contains(d.Path, "metadata.") && generations[d.Want] && d.Got == `"1"`
	}), true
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
