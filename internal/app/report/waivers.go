package report

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

// UnusedWaiver is one of a controller's own waivers that matched nothing.
type UnusedWaiver struct {
	Controller string `json:"controller"`
	Project    string `json:"project,omitempty"`
	// Index is its place in the controller's list. At is set for one in a project file.
	Index  int               `json:"index"`
	At     scenario.Position `json:"at,omitzero"`
	Waiver scenario.Waiver   `json:"waiver"`
	// NotJudged says that this shard never judged the waiver's check, so other shards decide.
	NotJudged bool `json:"notJudged,omitempty"`
}

// unusedWaiverLines describes each waiver that is known to have matched nothing.
func (r *Report) unusedWaiverLines() (lines []string) {
	for _, unused := range r.UnusedWaivers {
		place := fmt.Sprintf("Controller.Allow[%d]", unused.Index)
		if unused.At.File != "" {
			place = unused.At.String()
		}
		if !unused.NotJudged {
			lines = append(lines, fmt.Sprintf("%s of %s: %s", place, unused.Controller, waiverYAML(unused.Waiver)))
		}
	}
	return lines
}

// waiversUnusedInBoth intersects two shards' lists.
func waiversUnusedInBoth(a, b []UnusedWaiver) (both []UnusedWaiver) {
	for _, ours := range a {
		place := slices.IndexFunc(b, func(theirs UnusedWaiver) bool {
			return theirs.Controller == ours.Controller && theirs.Project == ours.Project && theirs.Index == ours.Index
		})
		if place >= 0 {
			ours.NotJudged = ours.NotJudged && b[place].NotJudged
			both = append(both, ours)
		}
	}
	return both
}
