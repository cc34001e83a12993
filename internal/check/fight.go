package check

import (
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/verdict"
)

// fightRounds is how often two controllers must undo each other's write to be fighting.
const fightRounds = 2 * recurring

// fights finds controllers that undo each other's writes with no new input. If one of them works on
// a timer, as an autoscaler does, the run rests between the rounds and settling never gives up.
func fights(h *history.History, found *findings) {
	if len(h.Reconciles) < 2 {
		return
	}
	type field struct {
		object types.UID
		path   string
	}
	type move struct {
		controller string
		change     verdict.Difference
		undone     int
	}
	last := map[field]move{}
	for i := range h.Entries {
		entry := &h.Entries[i]
		if isInput(entry) {
			clear(last)
		}
		if entry.Request == nil || entry.Request.DryRun {
			continue
		}
		for _, write := range entry.Request.Writes {
			if !isChange(write) {
				continue
			}
			did := deedOf(entry.Request, write)
			// Annotations and status are also how one controller asks another for work, again and again.
			did.diff = slices.DeleteFunc(did.diff, func(d verdict.Difference) bool {
				return diff.Covers("metadata", d.Path) || diff.Covers("status", d.Path)
			})
			for _, change := range did.diff {
				at := field{write.Object().GetUID(), change.Path}
				before, now := last[at], move{controller: entry.Controller, change: change}
				if before.controller != entry.Controller && before.change.Want == change.Got && before.change.Got == change.Want {
					now.undone = before.undone + 1
				}
				if last[at] = now; now.undone == fightRounds {
					found.add(i, did.finding(scenario.CheckSettles, "fight",
						fmt.Sprintf("%s and %s undo each other: with no new input they %s back and forth", entry.Controller, before.controller, did)))
				}
			}
		}
	}
}
