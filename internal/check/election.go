package check

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func judgeElection(e Evidence) Outcome {
	if !hasMark(e.History, history.StandbyStarted) {
		return nothingToJudge("no controller has two replicas")
	}
	return fromHistory(election)(e)
}

// election reports a standby that never took over, and a replica that did the leader's work without the Lease.
func election(h *history.History, found *findings) {
	cluster, starting := model.New(h), false
	for i := range h.Entries {
		entry := &h.Entries[i]
		if model.IsMark(entry, history.NoTakeover) {
			found.add(i, verdict.Finding{
				Check: scenario.CheckElection, Cause: "no takeover",
				Message: fmt.Sprintf("the leader of %s stopped renewing its Lease, and the standby had not taken over after %s", entry.Controller, entry.Mark.Text),
			})
		}
		if model.IsMark(entry, history.StandbyStarted, history.Rest) {
			starting = entry.Mark.Kind == history.StandbyStarted
		}
		// Before it campaigns, a program may make sure of what its leader has seen to already.
		makesSure := starting && entry.Request != nil && len(model.Edits(entry)) == 0
		if !entry.Standing.StandsBy() || makesSure {
			continue
		}
		finding, deed := verdict.Finding{Check: scenario.CheckElection}, ""
		switch call, request := entry.Call, entry.Request; {
		case call != nil && call.Receipt != nil && call.Receipt.Effect:
			finding.Mock, deed = call.Mock, fmt.Sprintf("called %s of mock %s, which has an effect", call.Route, call.Mock)
		case request != nil && isLeadersWork(cluster.Advance(i), entry.Controller, request):
			finding.Object, finding.Verb, deed = &request.Key, request.Verb, "asked to "+describe(request)
		default:
			continue
		}
		finding.Cause, finding.Message = "standby", fmt.Sprintf("the standby of %s, which does not hold the Lease, %s", entry.Controller, deed)
		if entry.Standing == history.FormerLeader {
			finding.Cause, finding.Message = "former leader", fmt.Sprintf("the former leader of %s went on working after it had lost the Lease: it %s", entry.Controller, deed)
			finding.Detail = "It had been running for as long as a Lease lasts since it lost it. Exit, or stop all work, when a renewal fails."
		}
		found.add(i, finding)
	}
}

// isLeadersWork reports whether a request, successful or not, is a write to a reconciled object or to what was made
// for one. Any replica may look after the controller's own installation, such as its certificates.
func isLeadersWork(cluster *model.Cluster, controller string, request *history.Request) bool {
	if !request.IsWrite() || request.IsEventOrLock() || cluster.Installed[request.Key] {
		return false
	}
	if cluster.Reconciles(controller, request.Key.GroupKind()) {
		return true
	}
	return slices.ContainsFunc(cluster.Records, func(r *model.Record) bool {
		return r.Key == request.Key && cluster.AnyAncestor(r.Object, func(owner metav1.OwnerReference, _ *model.Record) bool {
			return cluster.Reconciles(controller, model.KindOf(owner))
		})
	})
}

// Overlap returns the first entry in which a deposed leader changed something, or the number of entries.
func Overlap(h *history.History) int {
	for i := range h.Entries {
		if entry := &h.Entries[i]; entry.Standing == history.Deposed && (len(model.Edits(entry)) > 0 || entry.Call != nil && entry.Call.IsEffect()) {
			return i
		}
	}
	return len(h.Entries)
}

// harmedByOverlap holds the checks that two correct leaders can break between them.
var harmedByOverlap = []scenario.Check{scenario.CheckEffects, scenario.CheckRecovers, scenario.CheckPreserves, scenario.CheckOwnership, scenario.CheckCleanup}

// AllowForOverlap turns into warnings the errors that may follow from what a deposed leader did before it could know.
// A Lease fences nothing, so no controller can rule that out.
func AllowForOverlap(h *history.History, all []verdict.Finding) []verdict.Finding {
	if len(all) == 0 {
		return all
	}
	overlap := Overlap(h)
	for i := range all {
		if finding := &all[i]; finding.IsError() && finding.Entry >= overlap && slices.Contains(harmedByOverlap, finding.Check) {
			soften(finding, "a paused leader went on for a moment after it had lost its Lease, which no election prevents. Idempotency keys and preconditions make that harmless")
		}
	}
	return all
}
