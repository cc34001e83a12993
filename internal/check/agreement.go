package check

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// reactionTime is how long after a step what happens is taken for the answer to it, and not for a timer's work.
const reactionTime = time.Second

// Tallies returns a text for each fault-free run of one scenario: how many objects of each kind its controllers
// had, and how many effects on each route, at each checkpoint. Random names and values do not change that, so
// runs with different texts have met a race. What any run did on a timer is left out, since timers may jitter.
func Tallies(runs []*history.History) []string {
	timed := map[string]bool{}
	for _, h := range runs {
		var began time.Duration
		for i := range h.Entries[:model.EndOfSteps(h)] {
			if entry := &h.Entries[i]; model.IsMark(entry, history.StepBegan) {
				began = entry.At
			} else if entry.At-began >= reactionTime {
				timed[countedAs(entry)] = true
			}
		}
	}
	tallies := make([]string, len(runs))
	for n, h := range runs {
		cluster := model.New(h)
		for _, end := range model.Checkpoints(h) {
			counts := map[string]int{}
			for _, r := range cluster.Advance(end).Records {
				if r.Live && r.Creator != "" && !model.Terminating(r.Object) {
					counts[r.Key.GroupKind().String()]++
				}
			}
			for i := range h.Entries[:end] {
				if entry := &h.Entries[i]; entry.Call != nil && entry.Call.IsEffect() {
					counts[countedAs(entry)]++
				}
			}
			maps.DeleteFunc(counts, func(name string, _ int) bool { return timed[name] })
			tallies[n] += fmt.Sprintln(counts)
		}
	}
	return tallies
}

// countedAs names the count that an entry changes, or is "".
func countedAs(entry *history.Entry) string {
	switch {
	case entry.Call != nil && entry.Call.IsEffect():
		return entry.Call.Mock + " " + entry.Call.Route
	case entry.Change != nil && (entry.Change.Type != watch.Modified || model.Terminating(entry.Change.Object)):
		return kube.KeyOf(entry.Change.Object).GroupKind().String()
	}
	return ""
}

// Departures reports the first checkpoint at which a run with no fault is unlike the baseline.
func (b *Baseline) Departures(h *history.History) []verdict.Finding {
	cluster, found := model.New(h), newFindings(h)
	for _, i := range model.Checkpoints(h) {
		mismatches := b.states.Compare(b.baseStep(h.Entries[i].Step), cluster.Advance(i))
		if mismatches = slices.DeleteFunc(mismatches, func(m equiv.Mismatch) bool { return !m.Certain() }); len(mismatches) > 0 {
			for _, m := range mismatches {
				found.add(i, mismatchFinding(m, "with no fault", "in other runs"))
			}
			break
		}
	}
	return found.list
}
