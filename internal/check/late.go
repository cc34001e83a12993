package check

import (
	"strings"

	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// These are the findings that a controller might have prevented with more time.

// IsShortfall reports whether a finding says that a child or an effect was still missing at the end.
func IsShortfall(finding verdict.Finding) bool {
	return finding.Check == scenario.CheckRepairs || finding.Check == scenario.CheckEffects && strings.Contains(finding.Cause, "|fewer ")
}

// IsUnconverged reports whether a finding says that the state was wrong at the checkpoint of its step.
func IsUnconverged(h *history.History, finding verdict.Finding) bool {
	return finding.Check == scenario.CheckRecovers && finding.IsError() && finding.Entry >= 0 && model.IsMark(&h.Entries[finding.Entry], history.Checkpoint)
}
