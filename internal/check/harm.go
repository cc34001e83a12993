package check

import (
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// byHarm starts with the checks whose findings lose data or repeat an effect, and ends with those that only waste work.
var byHarm = []scenario.Check{
	scenario.CheckPreserves, scenario.CheckEffects, scenario.CheckElection, scenario.CheckIsolated, scenario.CheckOwnership, scenario.CheckAlive, scenario.CheckExpect, scenario.CheckRecovers,
	scenario.CheckConverges, scenario.CheckTruthful, scenario.CheckRepairs, scenario.CheckCleanup, scenario.CheckRBAC, scenario.CheckCache, scenario.CheckSettles, scenario.CheckIdempotent,
}

// Harm ranks a finding. The lower, the worse, and every error is worse than any warning.
func Harm(finding verdict.Finding) int {
	rank := slices.Index(byHarm, finding.Check)
	if finding.Check != scenario.CheckRBAC && strings.HasPrefix(finding.Verb, "delete") {
		rank = 0
	}
	if !finding.IsError() {
		rank += len(byHarm)
	}
	return rank
}

// Mistake is a finding's Cause without its kind and verb, so that it is equal for one mistake made on several kinds.
func Mistake(finding verdict.Finding) string {
	if parts := strings.SplitN(finding.Cause, "|", 5); len(parts) == 5 && finding.Object != nil {
		return strings.Join([]string{parts[0], parts[1], parts[4]}, "|")
	}
	return finding.Cause
}
