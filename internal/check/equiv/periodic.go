package equiv

import (
	"regexp"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// periodic holds what fault-free runs keep doing on a timer, as with RequeueAfter. How many rounds
// have run by a checkpoint depends on its time, which a fault shifts.
type periodic map[activity]bool

// activity is an effect on a route, a change of a kind's field, or with no path a create of that kind.
type activity struct {
	mock, route string
	kind        schema.GroupKind
	path        string
}

// fewestRounds is how often something must happen to be more than a retry.
const fewestRounds = 3

// roundGap is the pause that ends one round of a controller's work.
const roundGap = time.Second

// learn notes what recurred in some step of a fault-free run, and had not stopped at the step's end.
func (p periodic) learn(h *history.History) {
	rounds := map[activity][]time.Duration{}
	var began time.Duration
	entries := h.Entries[:model.FindMark(h, 0, history.CleanupBegan)]
	for i := range entries {
		entry := &entries[i]
		if entry.At-began > roundGap {
			for _, a := range activitiesOf(entry) {
				if past := rounds[a]; len(past) == 0 || entry.At-past[len(past)-1] >= roundGap {
					rounds[a] = append(past, entry.At)
				}
			}
		}
		if i+1 < len(entries) && entries[i+1].Step == entry.Step {
			continue
		}
		began = h.Entries[min(i+1, len(h.Entries)-1)].At
		for a, at := range rounds {
			if n := len(at); n >= fewestRounds && began-at[n-1] <= (at[n-1]-at[n-2])*3/2 {
				p[a] = true
			}
		}
		clear(rounds)
	}
}

var fromIndex = regexp.MustCompile(`\[\d.*`)

func activitiesOf(entry *history.Entry) []activity {
	if call := entry.Call; call != nil && call.IsEffect() {
		return []activity{{mock: call.Mock, route: call.Route}}
	}
	var all []activity
	for _, edit := range model.Edits(entry) {
		if edit.Before == nil {
			all = append(all, activity{kind: edit.Key.GroupKind()})
		}
		for _, d := range edit.Diff() {
			all = append(all, activity{kind: edit.Key.GroupKind(), path: fromIndex.ReplaceAllString(d.Path, "")})
		}
	}
	return all
}

// covers reports whether a field is written periodically.
func (p periodic) covers(kind schema.GroupKind, path string) bool {
	for a := range p {
		if a.kind == kind && a.path != "" && diff.Covers(a.path, path) {
			return true
		}
	}
	return false
}

// CallsPeriodically reports whether the fault-free runs keep causing effects on a mock's route.
func (r *Reference) CallsPeriodically(mock, route string) bool {
	return r.periodic[activity{mock: mock, route: route}]
}

// CreatesPeriodically reports whether the fault-free runs keep creating objects of a kind.
func (r *Reference) CreatesPeriodically(kind schema.GroupKind) bool {
	return r.periodic[activity{kind: kind}]
}
