package check

import (
	"fmt"
	"slices"
	"strconv"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func judgeRecovers(e Evidence) Outcome {
	if e.FaultFree && e.Baseline != nil {
		return Outcome{Findings: e.Baseline.Departures(e.History)}
	}
	return againstBaseline(e, scenario.CheckRecovers, (*Baseline).Recovers)
}

// againstBaseline compares a run with the fault-free runs, after its faults and after its restores. One that only
// upgrades is compared with a fresh install.
func againstBaseline(e Evidence, name scenario.Check, afterFault func(*Baseline, *history.History) []verdict.Finding) Outcome {
	switch {
	case !hasMark(e.History, history.FaultFired, history.Restored, history.Upgraded):
		return nothingToJudge("the run had no fault and no restore")
	case e.Baseline == nil:
		return Outcome{NotJudged: "the scenario does not reach its end without its faults, so there is nothing to compare with"}
	}
	found := slices.DeleteFunc(e.Baseline.Restores(e.History), func(f verdict.Finding) bool { return f.Check != name })
	if hasMark(e.History, history.FaultFired) {
		found = append(afterFault(e.Baseline, e.History), found...)
	} else if onlyUpgrades(e.History) {
		found = append(afterUpgrade[name](e.Baseline, e), found...)
	}
	return Outcome{Findings: found}
}

// Recovers compares the checkpoints that follow a run's first fault with the baseline's, and reports
// the first that has not converged.
func (b *Baseline) Recovers(h *history.History) []verdict.Finding {
	fault := model.FindMark(h, 0, history.FaultFired)
	cluster, found := model.New(h), newFindings(h)
	for _, i := range slices.DeleteFunc(model.Checkpoints(h), func(i int) bool { return i < fault || h.Entries[i].Previous }) {
		mismatches := b.states.Compare(b.baseStep(h.Entries[i].Step), cluster.Advance(i))
		for _, m := range mismatches {
			found.add(i, mismatchFinding(m, "after the fault healed", "without the fault"))
		}
		if slices.ContainsFunc(mismatches, equiv.Mismatch.Certain) {
			return found.list
		}
	}
	b.recreatedDuringSlowList(h, found)
	b.duplicatesFromStaleCache(h, found)
	return found.list
}

// mismatchFinding describes a mismatch. For example, when is "after the restore" and reference is "before".
func mismatchFinding(m equiv.Mismatch, when, reference string) verdict.Finding {
	finding := verdict.Finding{Check: scenario.CheckRecovers, Controller: m.Controller, Object: &m.Example}
	switch {
	case m.Source != nil:
		finding.Cause, finding.Diff = "disagrees", m.Fields
		finding.Message = fmt.Sprintf("%s, %s of %s does not agree with %s of %s, as it did %s",
			when, m.Fields[0].Path, m.Key, m.Source.Path, m.Source.Object, reference)
	case m.Want == m.Got:
		place := diff.Ancestors(m.Fields[0].Path)
		finding.Cause, finding.Diff = "differs in "+place[min(1, len(place)-1)], diff.Hide(m.Key, m.Fields)
		finding.Message = fmt.Sprintf("%s, %s is not as it was %s: %s", when, m.Key, reference, fieldList(m.Fields))
		if !m.Certain() {
			// A cause of its own keeps the warning from hiding a later error in the same field.
			finding.Severity, finding.Cause = verdict.SeverityWarning, "perhaps "+finding.Cause
			finding.Detail = "This is only a warning, because it looks like " + m.Guess + "."
		}
	case m.Got == 0:
		finding.Cause = "too few"
		finding.Message = fmt.Sprintf("%s, %s is missing; it was there %s", when, m.Key, reference)
	case m.Want == 0:
		finding.Cause = "too many"
		finding.Message = fmt.Sprintf("%s, %s exists; it did not %s", when, m.Key, reference)
	default:
		if finding.Cause = "too few"; m.Got > m.Want {
			finding.Cause = "too many"
		}
		finding.Diff = []verdict.Difference{{Path: equiv.CountPath, Want: strconv.Itoa(m.Want), Got: strconv.Itoa(m.Got)}}
		finding.Message = fmt.Sprintf("%s, there are %d of %s, against %d %s", when, m.Got, m.Key, m.Want, reference)
	}
	return finding
}

// eachRecreated visits each delete by a controller that creates the object again in the same step.
func eachRecreated(h *history.History, visit func(entry int, key kube.Key)) {
	deleted := map[kube.Key]int{}
	for i := range h.Entries[:model.EndOfSteps(h)] {
		entry := &h.Entries[i]
		for _, edit := range model.Edits(entry) {
			if edit.Past == "deleted" {
				deleted[edit.Key] = i
			} else if at, was := deleted[edit.Key]; was && edit.Before == nil && h.Entries[at].Step == entry.Step {
				visit(at, edit.Key)
			}
		}
	}
}

// recreatedDuringSlowList reports what a controller deleted because it took an unsynced cache for an
// empty one. The converged state does not show that, since the object is created again.
func (b *Baseline) recreatedDuringSlowList(h *history.History, found *findings) {
	slow := map[int]bool{}
	for i := range h.Entries {
		if entry := &h.Entries[i]; model.IsMark(entry, history.FaultFired) {
			if mark := entry.Mark; mark.Action != scenario.FaultDelay || mark.Verb != "list" && mark.Verb != "watch" {
				return // Another fault may be a good reason to recreate it.
			}
			slow[entry.Step] = true
		}
	}
	eachRecreated(h, func(at int, key kube.Key) {
		entry, kind := &h.Entries[at], key.GroupKind()
		if slow[entry.Step] && !b.recreated[kindInStep{b.baseStep(entry.Step), kind}] && !b.states.CreatesPeriodically(kind) {
			found.add(at, verdict.Finding{
				Check: scenario.CheckRecovers, Cause: "haste", Object: &key, Verb: "delete",
				Message: fmt.Sprintf("while a list was slow, %s deleted %s and then made it again; without the fault it stays", entry.Controller, key),
			})
		}
	})
}

// eachGenerated visits each create of a generated name by a controller, with the number of such
// objects of that kind after it.
func eachGenerated(h *history.History, visit func(entry int, made kube.Key, count int)) {
	live := map[schema.GroupKind]sets.Set[types.UID]{}
	gone := sets.New[types.UID]()
	for i := range h.Entries[:model.EndOfSteps(h)] {
		entry := &h.Entries[i]
		if change := entry.Change; change != nil && (change.Type == watch.Deleted || model.Terminating(change.Object)) {
			gone.Insert(change.Object.GetUID())
		}
		for _, edit := range model.Edits(entry) {
			if kind := edit.Key.GroupKind(); edit.Before == nil && model.GeneratedPrefix(edit.After) != "" {
				live[kind] = live[kind].Difference(gone).Insert(edit.After.GetUID())
				visit(i, edit.Key, live[kind].Len())
			}
		}
	}
}

// duplicatesFromStaleCache warns of a controller that creates too many children while its cache lags,
// and removes them later. After a lost reply or a rewind that cannot be helped.
func (b *Baseline) duplicatesFromStaleCache(h *history.History, found *findings) {
	if slices.ContainsFunc(h.Entries, func(entry history.Entry) bool {
		return model.IsMark(&entry, history.FaultFired) && entry.Mark.Action != scenario.FaultStale
	}) {
		return
	}
	eachGenerated(h, func(entry int, made kube.Key, count int) {
		if most := b.mostGenerated[made.GroupKind()]; count > most {
			found.add(entry, verdict.Finding{
				Check: scenario.CheckRecovers, Severity: verdict.SeverityWarning, Cause: "surplus", Object: &made, Verb: "create",
				Message: fmt.Sprintf("while its cache lagged, %s created %s, one too many: without the fault it has at most %d at once",
					h.Entries[entry].Controller, made, most),
			})
		}
	})
}
