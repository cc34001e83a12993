package check

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// longestRace is how long a cache that is merely behind may draw refusals.
const longestRace = 500 * time.Millisecond

// attempt is a write, as it is told from others.
type attempt struct {
	controller, verb, subresource string
	key                           kube.Key
}

// refusedWrite is the refusals of a write since it last succeeded.
type refusedWrite struct {
	repeatedFailure
	// racy says that each was an answer that a stale cache draws.
	racy bool
	// terminating says that the object was being deleted when they began.
	terminating bool
	// lasting says that the retries went on while the run was at rest.
	lasting bool
}

// refusedForGood warns of writes that were retried at rest and never succeeded, whatever ended the retries.
func refusedForGood(h *history.History, found *findings) {
	var entries []int
	for _, write := range refusedWrites(h) {
		if write.lasting {
			entries = append(entries, write.entry)
		}
	}
	slices.Sort(entries)
	for _, i := range entries {
		controller, request := h.Entries[i].Controller, h.Entries[i].Request
		found.add(i, verdict.Finding{
			Check: scenario.CheckSettles, Severity: verdict.SeverityWarning, Cause: causeStillFailing, Object: &request.Key, Verb: request.Verb,
			Message: fmt.Sprintf("%s tried again and again to %s, and never succeeded: %s", controller, describe(request), refusal(request)),
		})
	}
}

// DoubtfulRefusals names the refused writes of which only more time can tell whether they are retried.
func DoubtfulRefusals(h *history.History) (names []string) {
	for what, write := range refusedWrites(h) {
		if !write.lasting && !write.racy {
			names = append(names, fmt.Sprint(what))
		}
	}
	return names
}

// refusedWrites returns the writes that never succeeded after a refusal. A refusal in a forced reconcile or
// in the clean-up is the harness's doing, and does not count, but a success there does.
func refusedWrites(h *history.History) map[attempt]*refusedWrite {
	writes, terminating := map[attempt]*refusedWrite{}, map[kube.Key]bool{}
	if !slices.ContainsFunc(h.Entries, func(entry history.Entry) bool { return entry.Request != nil && refused(entry.Request) }) {
		return writes
	}
	forced, faulted := false, false
	for i := range h.Entries {
		switch entry := &h.Entries[i]; {
		case entry.Change != nil:
			key := kube.KeyOf(entry.Change.Object)
			terminating[key] = entry.Change.Object.GetDeletionTimestamp() != nil
			// Each change may leave a cache behind anew, so the refusals around it are no retries of one write.
			maps.DeleteFunc(writes, func(what attempt, write *refusedWrite) bool { return what.key == key && write.racy && !write.lasting })
		case model.IsMark(entry, history.FaultFired):
			faulted = true
		case model.IsMark(entry, history.Rest, history.Checkpoint, history.ProbeBegan, history.ProbeEnded, history.CleanupBegan):
			for _, write := range writes {
				write.lasting = write.lasting || write.ongoing(entry.At) && (!write.racy || write.last-write.first >= longestRace)
			}
			forced = model.IsMark(entry, history.ProbeBegan, history.CleanupBegan) || forced && !model.IsMark(entry, history.ProbeEnded)
		case entry.Request != nil && entry.Request.IsWrite() && !entry.Request.Key.IsEventOrLease():
			request := entry.Request
			what := attempt{entry.Controller, request.Verb, request.Subresource, request.Key}
			racy := request.Code == http.StatusConflict || request.Code == http.StatusNotFound
			switch {
			case request.Code >= http.StatusOK && request.Code < http.StatusMultipleChoices:
				maps.DeleteFunc(writes, func(earlier attempt, write *refusedWrite) bool {
					// Removing a finalizer is not the update that was refused while the object lived.
					return what.achieves(earlier) && (write.terminating || !terminating[what.key])
				})
			case refused(request) && !forced && (!racy || !faulted):
				if writes[what] == nil {
					writes[what] = &refusedWrite{repeatedFailure: repeatedFailure{first: entry.At}, racy: true, terminating: terminating[what.key]}
				}
				write := writes[what]
				write.count, write.last, write.entry, write.racy = write.count+1, entry.At, i, write.racy && racy
			}
		}
	}
	return writes
}

// achieves reports whether a write that succeeded does what an earlier one was for. Creating an object
// anew does, and a refused create with a generated name has no name.
func (a attempt) achieves(earlier attempt) bool {
	if a.verb != "create" || a.subresource != "" {
		return a == earlier
	}
	if earlier.verb == "create" && earlier.key.Name == "" {
		a.key.Name = ""
	}
	return a.controller == earlier.controller && a.key == earlier.key
}
