package check

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// A controller may wake this often in a second at rest. A loop that only client-go's default rate limit
// slows makes 5 requests a second.
const (
	calmRate      = 4
	ratePerObject = 0.1
)

// IsHot reports whether some controller woke many times a second in a stretch of rest.
func IsHot(h *history.History, stretch history.Stretch) bool { return len(hotLoops(h, stretch)) > 0 }

const causeHotLoop = "hot loop"

// IsHotLoop reports whether a finding is the warning about such a controller.
func IsHotLoop(finding verdict.Finding) bool {
	return finding.Check == scenario.CheckSettles && strings.HasSuffix(finding.Cause, "|"+causeHotLoop)
}

// AskedAfter reports whether a controller has made a request or a call after some time.
func AskedAfter(h *history.History, after time.Duration) bool {
	return len(repeatsBetween(h, after, h.Entries[len(h.Entries)-1].At)) > 0
}

// keepsWaking warns of the hot loops that the run has marked.
func keepsWaking(h *history.History, found *findings) {
	for i := range h.Entries {
		if mark := h.Entries[i].Mark; mark != nil && mark.Stretch != nil {
			for _, finding := range hotLoops(h, *mark.Stretch) {
				finding.Check, finding.Severity, finding.Cause = scenario.CheckSettles, verdict.SeverityWarning, causeHotLoop
				finding.Message = finding.Controller + " does not rest: with no new input it " + finding.Message
				finding.Detail = "Watch what it waits for, or requeue after seconds rather than milliseconds."
				found.add(i, finding)
			}
		}
	}
}

// hotLoops has one finding for each controller that woke too often. It names a request if it can.
func hotLoops(h *history.History, stretch history.Stretch) (loops []verdict.Finding) {
	rate := func(count int64) float64 { return float64(count) / stretch.Length.Seconds() }
	tooOften := func(count int64) bool { return rate(count) > calmRate+ratePerObject*float64(stretch.Objects) }
	isNew := func(controller string) bool {
		return !slices.ContainsFunc(loops, func(loop verdict.Finding) bool { return loop.Controller == controller })
	}
	for rank, r := range repeatsBetween(h, stretch.From, stretch.From+stretch.Length) {
		pace := fmt.Sprintf("%.0f times a second", rate(r.instants))
		if stretch.Unpaused && rank == 0 {
			pace = "again and again, with no pause"
		} else if !tooOften(r.instants) || !isNew(r.last.Controller) {
			continue
		}
		loop := verdict.Finding{Controller: r.last.Controller, Message: r.deed + " " + pace}
		if request := r.last.Request; request != nil {
			loop.Object, loop.Verb = &request.Key, request.Verb
		} else {
			loop.Mock = r.last.Call.Mock
		}
		loops = append(loops, loop)
	}
	for _, controller := range slices.Sorted(maps.Keys(stretch.Wakeups)) {
		if count := stretch.Wakeups[controller]; tooOften(count) && isNew(controller) {
			loops = append(loops, verdict.Finding{Controller: controller, Message: fmt.Sprintf("wakes %.0f times a second", rate(count))})
		}
	}
	return loops
}

// repeat is one request or call of one controller. Those made at one instant count once.
type repeat struct {
	deed     string
	instants int64
	last     *history.Entry
}

// repeatsBetween lists what was asked after one time and up to another, the most frequent first.
func repeatsBetween(h *history.History, after, until time.Duration) (all []*repeat) {
	type subject struct{ controller, namespace, deed string }
	known := map[subject]*repeat{}
	for i := len(h.Entries) - 1; i >= 0 && h.Entries[i].At > after; i-- {
		entry := &h.Entries[i]
		what := subject{controller: entry.Controller}
		switch {
		case entry.At > until:
			continue
		case entry.Request != nil && !entry.Request.Key.IsEventOrLease():
			what.namespace, what.deed = entry.Request.Key.Namespace, "asks to "+describe(entry.Request)
		case entry.Call != nil && entry.Call.Route != "":
			what.deed = fmt.Sprintf("calls route %s of mock %s", entry.Call.Route, entry.Call.Mock)
		default:
			continue
		}
		switch r := known[what]; {
		case r == nil:
			known[what] = &repeat{deed: what.deed, instants: 1, last: entry}
			all = append(all, known[what])
		case r.last.At != entry.At:
			r.instants, r.last = r.instants+1, entry
		}
	}
	slices.SortStableFunc(all, func(a, b *repeat) int { return cmp.Compare(b.instants, a.instants) })
	return all
}
