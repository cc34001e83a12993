package check

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// recurring is how often something must happen to be more than a retry.
const recurring = 3

func settles(h *history.History, found *findings) {
	if end := model.FindMark(h, 0, history.Restless); end < len(h.Entries) {
		explainUnsettled(h, end, found)
		return
	}
	fights(h, found)
	stillFailing(h, found)
	refusedForGood(h, found)
}

// SettlesAtRest returns the warnings of settles that need the time at rest of a probing run.
func SettlesAtRest(h *history.History) []verdict.Finding {
	found := newFindings(h)
	// On the real clock that run ends before the steps that may let a write succeed.
	if h.Clock != history.Real {
		refusedForGood(h, found)
	}
	keepsWaking(h, found)
	return found.list
}

// causeStillFailing is shared, so that one refusal is one finding however it was seen.
const causeStillFailing = "still failing"

// explainUnsettled names what was still changing when settling was given up. It looks at the later
// half of the writes, since the earlier ones hold the work that the step asked for.
func explainUnsettled(h *history.History, end int, found *findings) {
	var writes []int
	// Where tests run side by side, the mark names the namespace of one.
	only := h.Entries[end].Mark.Key
	for i := end - 1; i >= 0 && !model.IsMark(&h.Entries[i], history.Rest); i-- {
		entry := &h.Entries[i]
		if request := cmp.Or(entry.Input, entry.Request); only != nil && request != nil && request.Key.Scope() != only.Namespace {
			continue
		}
		if model.IsInput(entry) {
			break
		}
		if len(model.Edits(entry)) > 0 {
			writes = append(writes, i)
		}
	}
	type writer struct {
		controller string
		kind       schema.GroupKind
	}
	var order []writer
	loops := map[writer][]int{}
	for _, i := range slices.Backward(writes[:min(len(writes), max(len(writes)/2, recurring))]) {
		by := writer{h.Entries[i].Controller, h.Entries[i].Request.Key.GroupKind()}
		if loops[by] == nil {
			order = append(order, by)
		}
		loops[by] = append(loops[by], i)
	}
	order = slices.DeleteFunc(order, func(by writer) bool { return len(loops[by]) < recurring })
	for _, by := range order {
		const sampled = 8
		for _, i := range slices.Backward(loops[by][max(0, len(loops[by])-sampled):]) {
			for _, edit := range model.Edits(&h.Entries[i]) {
				found.add(i, editFinding(edit, scenario.CheckSettles, "restless",
					fmt.Sprintf("%s never came to rest: with no new input it %s again and again", by.controller, describeEdit(edit))))
			}
		}
	}
	if len(order) == 0 {
		found.add(end, verdict.Finding{
			Check: scenario.CheckSettles, Cause: "restless", Detail: h.Entries[end].Mark.Text,
			Message: "the run never came to rest" + lastActivity(h, end),
		})
	}
}

func lastActivity(h *history.History, end int) string {
	if text := h.Entries[end].Mark.Text; text != "" {
		return ": " + firstLine(text)
	}
	for _, entry := range slices.Backward(h.Entries[:end]) {
		switch {
		case entry.Request != nil:
			return fmt.Sprintf(": the last request of %s was to %s", entry.Controller, describe(entry.Request))
		case entry.Call != nil:
			return fmt.Sprintf(": the last call of %s was to mock %s", entry.Controller, entry.Call.Mock)
		}
	}
	return ""
}

// repeatedFailure is a failure that repeats.
type repeatedFailure struct {
	count       int
	first, last time.Duration
	entry       int
}

// ongoing reports whether the next failure was not yet due at the end. A back-off that doubles
// waits about as long as all its earlier waits together.
func (s *repeatedFailure) ongoing(end time.Duration) bool {
	span := s.last - s.first
	return s.count >= recurring && span > 0 && end-s.last <= span*3/2
}

// stillFailing warns of refusals and logged errors that recur between the last change and the end
// of the steps.
func stillFailing(h *history.History, found *findings) {
	end := model.EndOfSteps(h)
	start := end
	for ; start > 0; start-- {
		entry := &h.Entries[start-1]
		if model.IsInput(entry) || model.IsMark(entry, history.FaultFired, history.Stopped) || entry.Change != nil && !kube.IsEventOrLock(entry.Change.Object) {
			break
		}
	}
	type failure struct{ controller, request string }
	failures := map[failure]*repeatedFailure{}
	for i := start; i < end; i++ {
		entry := &h.Entries[i]
		what := failure{controller: entry.Controller}
		switch {
		case entry.Request != nil && !entry.Request.IsEventOrLock():
			what.request = describe(entry.Request)
			if !refused(entry.Request) {
				delete(failures, what)
				continue
			}
		case entry.Log == nil || !entry.Log.Error:
			continue
		}
		if failures[what] == nil {
			failures[what] = &repeatedFailure{first: entry.At}
		}
		s := failures[what]
		s.count, s.last, s.entry = s.count+1, entry.At, i
	}

	var ongoing []int
	refusedTo := map[string]bool{}
	for what, s := range failures {
		if s.ongoing(h.Entries[end-1].At) {
			ongoing = append(ongoing, s.entry)
			refusedTo[what.controller] = refusedTo[what.controller] || what.request != ""
		}
	}
	slices.Sort(ongoing)
	for _, i := range ongoing {
		entry := &h.Entries[i]
		finding := verdict.Finding{Check: scenario.CheckSettles, Severity: verdict.SeverityWarning, Cause: causeStillFailing}
		switch request := entry.Request; {
		case request != nil:
			finding.Object, finding.Verb = &request.Key, request.Verb
			finding.Message = fmt.Sprintf("%s was still failing to %s at the end: %s", entry.Controller, describe(request), refusal(request))
		case refusedTo[entry.Controller]:
			continue // The log only repeats the refusal.
		default:
			finding.Message = fmt.Sprintf("%s was still logging errors at the end: %s", entry.Controller, firstLine(entry.Log.Text))
		}
		found.add(i, finding)
	}
}

// refused leaves out injected faults, what other checks report, and the answers with which a
// controller finds out whether an object exists.
func refused(request *history.Request) bool {
	switch {
	case request.Code < http.StatusBadRequest, request.Code == http.StatusNotImplemented, request.Fault != "", request.Denied:
		return false
	case request.Code == http.StatusNotFound:
		return request.Verb != "get" && request.Verb != "delete"
	case request.Code == http.StatusForbidden:
		// A controller may learn that its namespace is going only from this answer.
		return !strings.Contains(request.Error, "because it is being terminated")
	case request.Code == http.StatusConflict:
		return request.Verb != "create"
	}
	return true
}

// refusal gives the server's words, except about a Secret, where they may quote its data.
func refusal(request *history.Request) string {
	if request.Error == "" || request.Key.Group == "" && request.Key.Kind == "Secret" {
		return fmt.Sprintf("%d %s", request.Code, http.StatusText(request.Code))
	}
	return firstLine(request.Error)
}

// fightRounds is how often two controllers must undo each other's write to be fighting.
const fightRounds = 2 * recurring

// fights finds controllers that undo each other's writes with no new input. If one of them works on
// a timer, as an autoscaler does, the run is at rest between the writes and so seems to settle.
func fights(h *history.History, found *findings) {
	if len(h.Reconciles) < 2 {
		return
	}
	type field struct {
		object types.UID
		path   string
	}
	type fieldWrite struct {
		controller string
		change     verdict.Difference
		undone     int
	}
	last := map[field]fieldWrite{}
	for i := range h.Entries {
		entry := &h.Entries[i]
		if model.IsInput(entry) {
			clear(last)
		}
		for _, edit := range model.Edits(entry) {
			// Annotations and status are also how one controller asks another for work, again and again.
			changes := slices.DeleteFunc(edit.Diff(), func(d verdict.Difference) bool {
				return diff.Covers("metadata", d.Path) || diff.Covers("status", d.Path)
			})
			for _, change := range changes {
				at := field{edit.Object().GetUID(), change.Path}
				before, now := last[at], fieldWrite{controller: entry.Controller, change: change}
				if before.controller != entry.Controller && before.change.Want == change.Got && before.change.Got == change.Want {
					now.undone = before.undone + 1
				}
				if last[at] = now; now.undone == fightRounds {
					found.add(i, verdict.Finding{
						Check: scenario.CheckSettles, Cause: "fight", Object: &edit.Key, Verb: edit.Verb, Diff: changes,
						Message: fmt.Sprintf("%s and %s undo each other: with no new input they changed %s (%s) back and forth",
							entry.Controller, before.controller, edit.Key, fieldList(changes)),
					})
				}
			}
		}
	}
}
