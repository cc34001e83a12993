package model

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// IsMark reports whether an entry is a mark of one of these kinds.
func IsMark(entry *history.Entry, kinds ...history.MarkKind) bool {
	return entry.Mark != nil && slices.Contains(kinds, entry.Mark.Kind)
}

// FindMark returns the index of the first mark of these kinds from an entry on, or len(h.Entries).
func FindMark(h *history.History, from int, kinds ...history.MarkKind) int {
	for i := from; i < len(h.Entries); i++ {
		if IsMark(&h.Entries[i], kinds...) {
			return i
		}
	}
	return len(h.Entries)
}

// EndOfSteps returns the index of the first entry that follows the scenario's steps.
func EndOfSteps(h *history.History) int {
	return FindMark(h, 0, history.ProbeBegan, history.CleanupBegan)
}

// IsInput reports whether the scenario or the harness gave the controller something new to act on.
func IsInput(entry *history.Entry) bool { return entry.Input != nil && !entry.Input.IsEventOrLock() }

// Stored reports whether a write concerns a stored object other than an Event or a Lease.
// Reviews and tokens are never stored.
func Stored(write history.Write) bool {
	object := write.Object()
	return object != nil && object.GetUID() != "" && !kube.IsEventOrLock(object)
}

// Checkpoints returns the entry of the last checkpoint of each step.
func Checkpoints(h *history.History) []int {
	var all []int
	for i := range h.Entries[:EndOfSteps(h)] {
		if !IsMark(&h.Entries[i], history.Checkpoint) {
			continue
		}
		if len(all) > 0 && h.Entries[all[len(all)-1]].Step == h.Entries[i].Step {
			all = all[:len(all)-1]
		}
		all = append(all, i)
	}
	return all
}

// Edit is what a controller's write did to a stored object.
type Edit struct {
	history.Write
	// Verb is the verb as a waiver names it, and Past as a message does.
	Verb, Past string
	Key        kube.Key
}

// Edits returns the writes of a controller's request that changed a stored object.
func Edits(entry *history.Entry) (all []Edit) {
	if entry.Request == nil || entry.Request.DryRun {
		return nil
	}
	for _, write := range entry.Request.Writes {
		if Stored(write) && write.Changed() {
			all = append(all, EditOf(entry.Request, write))
		}
	}
	return all
}

// EditOf describes one write of a request.
func EditOf(request *history.Request, write history.Write) Edit {
	edit := Edit{Write: write, Verb: request.Verb, Past: "changed", Key: kube.KeyOf(write.Object())}
	switch {
	case write.Before == nil:
		edit.Past = "created"
	case request.Subresource == "eviction":
		edit.Verb, edit.Past = "delete", "evicted"
	case strings.HasPrefix(request.Verb, "delete"):
		edit.Past = "deleted"
	}
	return edit
}

// Diff lists the fields that an update or a patch changed.
func (e Edit) Diff() []verdict.Difference {
	if e.Past != "changed" {
		return nil
	}
	return diff.Objects(e.Before, e.After)
}
