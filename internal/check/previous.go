package check

import (
	"slices"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
	"github.com/rehearse/rehearse/internal/launch/rbac"
)

// The checks report nothing about the entries of a previous release. This file tells what they would have.

// OfPrevious returns the errors of the controllers that a run started on their previous release, up to the upgrade.
func OfPrevious(h *history.History, roles map[string]*rbac.Role) []verdict.Finding {
	before := asPresentRelease(h, model.FindMark(h, 0, history.Upgraded))
	denials, _ := rbac.Check(before, roles)
	return slices.DeleteFunc(append(denials, Run(before)...), func(finding verdict.Finding) bool {
		return !finding.IsError() || !h.Entries[finding.Entry].Previous
	})
}

func asPresentRelease(h *history.History, end int) *history.History {
	copied := *h
	copied.Entries = slices.Clone(h.Entries[:end])
	for i := range copied.Entries {
		copied.Entries[i].Previous = false
	}
	return &copied
}

// IsInherited reports whether a finding is about a leftover that the previous release made, and that it also leaves
// behind in a run with no upgrade.
func IsInherited(h *history.History, finding verdict.Finding, previousOnly *history.History) bool {
	r := leftoverOf(h, finding)
	if r == nil || r.FirstSeen > model.FindMark(h, 0, history.Upgraded) {
		return false
	}
	found := newFindings(asPresentRelease(previousOnly, len(previousOnly.Entries)))
	cleanup(found.history, found)
	return slices.ContainsFunc(found.list, func(other verdict.Finding) bool { return other.Cause == finding.Cause })
}

// IsInstallation reports whether a finding is about a leftover that the new release also makes when it starts with
// nothing to reconcile.
func IsInstallation(h *history.History, finding verdict.Finding, startUp *history.History) bool {
	r := leftoverOf(h, finding)
	return r != nil && slices.ContainsFunc(model.New(startUp).Advance(len(startUp.Entries)).Records, func(installed *model.Record) bool {
		return installed.Creator != "" && portableKey(startUp, installed.Object) == portableKey(h, r.Object)
	})
}

func leftoverOf(h *history.History, finding verdict.Finding) *model.Record {
	if finding.Check != scenario.CheckCleanup || finding.Object == nil {
		return nil
	}
	for _, r := range model.New(h).Advance(finding.Entry).Records {
		if r.Live && r.Key == *finding.Object {
			return r
		}
	}
	return nil
}
