package check

import (
	"fmt"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// unreverted warns of the children whose content a step overwrote, and that still have that step's values.
// A Secret is left out, since a user may change a password that was generated.
func unreverted(h *history.History, cluster *model.Cluster, found *findings) {
	for _, edit := range model.UserEdits(h) {
		child := cluster.RecordOf(edit.After)
		owner, controller := cluster.Repairer(child, edit.Before)
		if controller == "" || child.Creator == "" || !child.Live || diff.IsSecret(child.Key, "data") {
			continue
		}
		since := paths(diff.Objects(edit.After, child.Object))
		stays := slices.DeleteFunc(diff.Objects(edit.Before, edit.After), func(d verdict.Difference) bool {
			return d.Want == "" || diff.Covers("metadata", d.Path) || slices.Contains(since, d.Path)
		})
		if len(stays) > 0 {
			found.add(edit.Entry, verdict.Finding{
				Check: scenario.CheckRepairs, Severity: verdict.SeverityWarning, Cause: "not reverted", Controller: controller, Object: new(kube.KeyOf(edit.After)), Diff: stays,
				Message: fmt.Sprintf("%s, a child of %s, was edited by hand (%s) and %s did not put it back", child.Key, owner.Key, fieldList(stays), controller),
			})
		}
	}
}
