package check

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// onlyUpgrades reports whether a run has an upgrade and no fault. Its baseline is then a fresh install.
func onlyUpgrades(h *history.History) bool {
	return hasMark(h, history.Upgraded) && !hasMark(h, history.FaultFired)
}

// afterUpgrade holds what each check that has a baseline asks of an upgrade.
var afterUpgrade = map[scenario.Check]func(*Baseline, Evidence) []verdict.Finding{
	scenario.CheckRecovers:  (*Baseline).reachesFreshInstall,
	scenario.CheckEffects:   (*Baseline).effectsRepeatedByUpgrade,
	scenario.CheckPreserves: (*Baseline).lossesByUpgrade,
}

// acrossUpgrade compares the state before an entry with that of a fresh install after a step.
func (b *Baseline) acrossUpgrade(h *history.History, step, end int) []equiv.Mismatch {
	at := model.FindMark(h, 0, history.Upgraded)
	cluster := model.New(h).Advance(at)
	return b.states.CompareAcrossUpgrade(b.baseStep(step), equiv.Snapshot(cluster), at, cluster.Advance(end))
}

// reachesFreshInstall reports the first checkpoint after an upgrade that has an error, and the warnings up to there.
func (b *Baseline) reachesFreshInstall(e Evidence) []verdict.Finding {
	h, found := e.History, newFindings(e.History)
	for _, i := range model.Checkpoints(h) {
		if h.Entries[i].Previous {
			continue
		}
		for _, m := range b.acrossUpgrade(h, h.Entries[i].Step, i) {
			found.add(i, upgradeFinding(m, lastingRefusal(h.Entries[:i], m.Example)))
		}
		if slices.ContainsFunc(found.list, verdict.Finding.IsError) {
			break
		}
	}
	return found.list
}

// upgradeFinding describes a mismatch. One that the new release is trying in vain to mend is an error, however
// harmless it looks.
func upgradeFinding(m equiv.Mismatch, refused *history.Request) verdict.Finding {
	guess := m.Guess
	m.Guess = ""
	finding := mismatchFinding(m, "after the upgrade", "in a fresh install")
	finding.Cause = "upgrade " + finding.Cause
	switch {
	case refused != nil:
		finding.Message += fmt.Sprintf("; it keeps failing to %s: %s", describe(refused), refusal(refused))
	case guess != "":
		soften(&finding, "it looks like "+guess)
	}
	return finding
}

// lastingRefusal returns the new release's last write to an object, if that and its retries were all refused.
func lastingRefusal(entries []history.Entry, key kube.Key) (last *history.Request) {
	refusals := 0
	for _, entry := range slices.Backward(entries) {
		request := entry.Request
		if request == nil || request.Key != key || !request.IsWrite() || last != nil && request.Subresource != last.Subresource {
			continue
		}
		if entry.Previous || request.Code < http.StatusBadRequest {
			return nil
		}
		if last == nil {
			last = request
		}
		if refusals++; refusals == recurring {
			return last
		}
	}
	return nil
}

// effectsRepeatedByUpgrade reports what the new release did again although the previous one had done it. An effect
// that only one of the releases has, such as a migration, is no repeat.
func (b *Baseline) effectsRepeatedByUpgrade(e Evidence) []verdict.Finding {
	h, found := e.History, newFindings(e.History)
	at := model.FindMark(h, 0, history.Upgraded)
	run, step := b.effectsOf(h), b.baseStep(h.Entries[at].Step)
	for _, to := range slices.SortedFunc(maps.Keys(run.effects), route.compare) {
		effects := slices.DeleteFunc(run.effects[to], func(each effect) bool { return each.phase == inCleanup })
		done := slices.IndexFunc(effects, func(each effect) bool { return each.entry > at })
		due := 0
		for _, fresh := range b.effects {
			due = max(due, fresh.count(to, afterSteps)-min(done, fresh.count(to, step)))
		}
		if done > 0 && len(effects) > done+due {
			found.add(effects[done+due].entry, verdict.Finding{
				Check: scenario.CheckEffects, Cause: "upgrade " + to.name, Mock: to.mock,
				Message: fmt.Sprintf("after the upgrade, %s of mock %s took effect again, although the previous release had done that", to.name, to.mock),
			})
		}
	}
	return found.list
}

// lossesByUpgrade warns of what the new release deleted, recreated or rolled only because it took over.
func (b *Baseline) lossesByUpgrade(e Evidence) []verdict.Finding {
	all := b.Preserves(e.History, e.Earlier)
	for i := range all {
		finding := &all[i]
		finding.Severity, finding.Cause = verdict.SeverityWarning, "upgrade "+finding.Cause
		finding.Detail = "This is only a warning, because a release may mean to do that."
	}
	return all
}
