package explore

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// crashPoint is what a controller finds when it starts again after a crash. It has no memory, so two crashes with
// one point have one future: a crash after a write is a crash before the next.
type crashPoint struct {
	base    *scenario.Scenario
	act     int
	changes int
	at      time.Duration
}

// crashPoint returns nil for another fault, and where more than the objects outlives a crash: another controller,
// a fault that counts calls, or the real clock.
func (s *survey) crashPoint(at site, action scenario.Action) *crashPoint {
	crashes := action == scenario.FaultCrashBefore || action == scenario.FaultCrashAfter
	if !crashes || s.history.Clock != history.Virtual || len(s.scenario.Controllers) > 1 || hasStep(s.scenario, isFault) {
		return nil
	}
	point := &crashPoint{s.scenario, at.act, at.changes, at.entry.At}
	if action == scenario.FaultCrashAfter && hasConsequence(at.entry) {
		point.changes++
	}
	return point
}

// hasConsequence reports whether a controller that starts after an entry could tell that it happened. A mock may
// answer differently after any call.
func hasConsequence(entry *history.Entry) bool {
	return entry.Call != nil || entry.Request != nil && !entry.Request.IsEventOrLock() && changes(entry)
}

// gatherAlike hands each plan the later ones that crash at its point.
func (e *exploration) gatherAlike(plans iter.Seq[plan]) iter.Seq[plan] {
	var gathered []plan
	first := map[crashPoint]int{}
	for p := range plans {
		if p.crash != nil && !e.options.NoShortcuts {
			if at, seen := first[*p.crash]; seen {
				gathered[at].alike = append(gathered[at].alike, p)
				continue
			}
			first[*p.crash] = len(gathered)
		}
		gathered = append(gathered, p)
	}
	return slices.Values(gathered)
}

// tryWithAlike lets a plan that finds nothing stand for those like it. After any other outcome they run too, so a
// finding's story and count of plans do not depend on this.
func (e *exploration) tryWithAlike(ctx context.Context, p plan) {
	clean := e.try(ctx, p)
	for _, other := range p.alike {
		if clean {
			e.updateProgress(func(progress *Progress) {
				progress.Done, progress.Ran = progress.Done+1, progress.Ran+1
				delete(e.untried, other.order)
			})
		} else if !e.over(ctx) {
			e.try(ctx, other)
		}
	}
}
