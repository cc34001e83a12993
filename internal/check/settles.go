package check

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// recurring is how often something must happen to be more than a retry.
const recurring = 3

func settles(h *history.History, found *findings) {
	if end := findMark(h, 0, history.Restless); end < len(h.Entries) {
		explainRestless(h, end, found)
		return
	}
	fights(h, found)
	stillFailing(h, found)
}

// churn is the writes of one controller to one kind.
type churn struct {
	entries []int
	writes  []history.Write
}

// explainRestless names what was still changing when settling was given up. It looks at the later
// half of the writes, since the earlier ones hold the work that the step asked for.
func explainRestless(h *history.History, end int, found *findings) {
	var writes []int
	for i := end - 1; i >= 0; i-- {
		entry := &h.Entries[i]
		if isInput(entry) || isMark(entry, history.Rest) {
			break
		}
		if entry.Request != nil && slices.ContainsFunc(entry.Request.Writes, isChange) {
			writes = append(writes, i)
		}
	}
	writes = writes[:min(len(writes), max(len(writes)/2, recurring))]
	slices.Reverse(writes)

	type subject struct {
		controller string
		kind       kube.Key
	}
	var order []*churn
	churns := map[subject]*churn{}
	for _, i := range writes {
		entry := &h.Entries[i]
		about := subject{entry.Controller, kube.Key{Group: entry.Request.Key.Group, Kind: entry.Request.Key.Kind}}
		if churns[about] == nil {
			churns[about] = &churn{}
			order = append(order, churns[about])
		}
		for _, write := range entry.Request.Writes {
			if c := churns[about]; isChange(write) {
				c.entries, c.writes = append(c.entries, i), append(c.writes, write)
			}
		}
	}
	order = slices.DeleteFunc(order, func(c *churn) bool { return len(c.writes) < recurring })
	for _, c := range order {
		c.report(h, found)
	}
	if len(order) == 0 {
		found.add(end, verdict.Finding{
			Check: scenario.CheckSettles, Cause: "restless", Detail: h.Entries[end].Mark.Text,
			Message: "the run never came to rest" + lastActivity(h, end),
		})
	}
}

func isChange(write history.Write) bool { return stored(write) && write.Changed() }

func (c *churn) report(h *history.History, found *findings) {
	const sampled = 8
	for n := len(c.writes) - 1; n >= max(0, len(c.writes)-sampled); n-- {
		entry := &h.Entries[c.entries[n]]
		did := deedOf(entry.Request, c.writes[n])
		found.add(c.entries[n], did.finding(scenario.CheckSettles, "restless",
			fmt.Sprintf("%s never came to rest: with no new input it %s again and again", entry.Controller, did)))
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

// streak is a failure that repeats.
type streak struct {
	count       int
	first, last time.Duration
	entry       int
}

// ongoing reports whether the next failure was not yet due at the end. A back-off that doubles
// waits about as long as all its earlier waits together.
func (s *streak) ongoing(end time.Duration) bool {
	span := s.last - s.first
	return s.count >= recurring && span > 0 && end-s.last <= span*3/2
}

// stillFailing warns of refusals and logged errors that recur between the last change and the end
// of the steps.
func stillFailing(h *history.History, found *findings) {
	end := endOfSteps(h)
	start := end
	for ; start > 0; start-- {
		entry := &h.Entries[start-1]
		if isInput(entry) || isMark(entry, history.FaultFired, history.Stopped) || entry.Change != nil && !kube.KeyOf(entry.Change.Object).IsChatter() {
			break
		}
	}
	type failure struct{ controller, request string }
	streaks := map[failure]*streak{}
	for i := start; i < end; i++ {
		entry := &h.Entries[i]
		what := failure{controller: entry.Controller}
		switch {
		case entry.Request != nil && !entry.Request.Key.IsChatter():
			what.request = describe(entry.Request)
			if !refused(entry.Request) {
				delete(streaks, what)
				continue
			}
		case entry.Log == nil || !entry.Log.Error:
			continue
		}
		if streaks[what] == nil {
			streaks[what] = &streak{first: entry.At}
		}
		s := streaks[what]
		s.count, s.last, s.entry = s.count+1, entry.At, i
	}

	var ongoing []int
	refusedTo := map[string]bool{}
	for what, s := range streaks {
		if s.ongoing(h.Entries[end-1].At) {
			ongoing = append(ongoing, s.entry)
			refusedTo[what.controller] = refusedTo[what.controller] || what.request != ""
		}
	}
	slices.Sort(ongoing)
	for _, i := range ongoing {
		entry := &h.Entries[i]
		finding := verdict.Finding{Check: scenario.CheckSettles, Severity: verdict.SeverityWarning, Cause: "still failing"}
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
