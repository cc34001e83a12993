package check

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func judgePreserves(e Evidence) Outcome {
	if !hasMark(e.History, history.FaultFired, history.Upgraded) {
		return nothingToJudge("the run had no fault")
	}
	return againstBaseline(e, scenario.CheckPreserves, func(b *Baseline, h *history.History) []verdict.Finding {
		return b.Preserves(h, e.Earlier)
	})
}

// keeping is what the fault-free runs kept and lost.
type keeping struct {
	shared sets.Set[kube.Key]
	runs   []lossLog
}

func keepingOf(faultFree []*history.History) keeping {
	k := keeping{shared: sharedKeys(faultFree)}
	for _, h := range faultFree {
		k.runs = append(k.runs, lossesOf(h, k.shared))
	}
	return k
}

// Preserves reports what a controller destroyed under a fault, or tried to, although every fault-free run
// keeps it. It leaves out what an earlier finding of recovers has told.
func (b *Baseline) Preserves(h *history.History, earlier []verdict.Finding) []verdict.Finding {
	fault, rewinds := model.FindMark(h, 0, history.FaultFired), rewindsOfInput(h)
	if onlyUpgrades(h) {
		fault = model.FindMark(h, 0, history.Upgraded)
	}
	installed := model.New(h).Advance(model.EndOfSteps(h)).Installed
	var suspects, harmless []loss
	for _, l := range lossesOf(h, b.keeping.shared).losses {
		if l.step = b.baseStep(l.step); l.step != history.AfterSteps && !installed[kube.KeyOf(l.object)] && b.keeps(l) {
			suspects = append(suspects, l)
		} else {
			harmless = append(harmless, l)
		}
	}
	excused := sets.New[int]()
	for _, run := range b.keeping.runs {
		excused.Insert(run.explain(suspects, harmless)...)
	}
	found := newFindings(h)
	for i, l := range suspects {
		if excused.Has(i) || l.entry < fault || slices.ContainsFunc(earlier, l.isToldBy) {
			continue
		}
		finding := l.finding(h)
		if rewind := rewinds[h.Entries[l.entry].Step]; rewind != nil && rewind.Kind != l.subject.GroupKind() {
			switch replaced, made := b.keeping.since(b.baseStep(rewind.Step), l); {
			case replaced && !l.losesData(h):
				continue
			case replaced, made && !l.losesData(h), l.damage == shrink:
				soften(&finding, "the controller followed an old "+rewind.Kind.Kind+". Reading that from the server before such a write would prevent it")
			}
		}
		if l.damage == overwrite && !l.rested {
			soften(&finding, "the value had only just been stored")
		}
		found.add(l.entry, finding)
	}
	return found.list
}

// soften gives a warning a cause of its own, which keeps it from hiding a later error.
func soften(finding *verdict.Finding, because string) {
	finding.Severity, finding.Cause = verdict.SeverityWarning, "perhaps "+finding.Cause
	finding.Detail = "This is only a warning, because " + because + "."
}

// keeps reports whether a loss is of something that has a worth, and that every fault-free run has at that step.
func (b *Baseline) keeps(l loss) bool {
	switch l.damage {
	case deletion:
		phase, _, _ := unstructured.NestedString(l.object.Object, "status", "phase")
		failedPod := l.subject.GroupKind().String() == "Pod" && phase == "Failed"
		if !l.rested || failedPod || b.states.CreatesPeriodically(l.subject.GroupKind()) {
			return false
		}
	case overwrite:
		// A value that is the same in every run can be worked out again.
		values := sets.New[string]()
		for _, run := range b.keeping.runs {
			values.Insert(run.secrets[l.lossKind])
		}
		if values.Delete("").Len() < 2 {
			return false
		}
	case roll, shrink:
		if !l.established {
			return false
		}
	}
	return len(b.keeping.runs) > 0 && !slices.ContainsFunc(b.keeping.runs, func(run lossLog) bool { return !run.keeps(l) })
}

func (run lossLog) keeps(l loss) bool {
	count := run.countAt(l.step, l.subject)
	if l.damage == deletion && strings.HasSuffix(l.subject.Name, "*") && l.others >= min(count, l.had) {
		return false // It was one too many.
	}
	return count > 0 && (l.rewound || !run.removed[l.step].Has(l.subject))
}

// countAt counts a subject's objects at the last checkpoint up to a step.
func (run lossLog) countAt(step int, subject kube.Key) int {
	for _, checkpoint := range slices.Backward(slices.Sorted(maps.Keys(run.counts))) {
		if checkpoint <= step {
			return run.counts[checkpoint][subject]
		}
	}
	return 0
}

// explain returns the indexes of the suspects that a fault-free run has too. Each of its losses stands for
// one of the judged run's: in the same step, or else in another, since a fault shifts what a timer does.
func (run lossLog) explain(suspects, harmless []loss) (explained []int) {
	spare := slices.DeleteFunc(slices.Clone(run.losses), func(l loss) bool { return l.refused })
	take := func(l loss, anyStep bool) bool {
		at := slices.IndexFunc(spare, func(own loss) bool {
			return !l.refused && own.lossKind == l.lossKind && (l.sharesStep(own) || anyStep && own.established)
		})
		if at >= 0 {
			spare = slices.Delete(spare, at, at+1)
		}
		return at >= 0
	}
	for i, l := range suspects {
		if take(l, false) || run.hasHabit(l) {
			explained = append(explained, i)
		}
	}
	for _, l := range harmless {
		take(l, false)
	}
	for i, l := range suspects {
		if !slices.Contains(explained, i) && take(l, true) {
			explained = append(explained, i)
		}
	}
	return explained
}

func (l loss) sharesStep(faultFree loss) bool { return l.step == faultFree.step && !l.rewound }

// hasHabit reports whether a run explains any number of such losses: it is refused too, it does in that step
// what was only tried, or it does so on a timer.
func (run lossLog) hasHabit(l loss) bool {
	return slices.ContainsFunc(run.losses, func(own loss) bool {
		return own.lossKind == l.lossKind && (l.refused && (own.refused || l.sharesStep(own)) || own.rounds >= recurring)
	})
}

// rewindsOfInput returns, by step, the rewinds that showed an object as it was before the scenario changed it.
// A reconciled object that is absent or has a namesake does not count, since it asks for nothing to be undone.
func rewindsOfInput(h *history.History) map[int]*history.Rewind {
	rewinds, cluster := map[int]*history.Rewind{}, model.New(h)
	for i := range h.Entries {
		mark := h.Entries[i].Mark
		if mark == nil || mark.Rewind == nil {
			continue
		}
		fixture := cluster.Reconciler(mark.Rewind.Kind) == ""
		if slices.ContainsFunc(h.Entries[:i], func(entry history.Entry) bool {
			input := entry.Input
			return input != nil && entry.Step >= mark.Rewind.Step && input.Key.GroupKind() == mark.Rewind.Kind &&
				slices.ContainsFunc(input.Writes, func(write history.Write) bool {
					return write.Changed() && (fixture || write.Before != nil && !isDelete(input))
				})
		}) {
			rewinds[h.Entries[i].Step] = mark.Rewind
		}
	}
	return rewinds
}

// since reports what some fault-free run did to a loss's subject from an earlier step on: replaced it likewise, or made it.
func (k keeping) since(step int, l loss) (replaced, made bool) {
	for _, run := range k.runs {
		made = made || run.countAt(l.step, l.subject) > run.countAt(step-1, l.subject)
		replaced = replaced || slices.ContainsFunc(run.losses, func(own loss) bool {
			return own.subject == l.subject && (own.damage == l.damage || own.damage == deletion) && own.step >= step && own.step <= l.step
		})
	}
	return replaced, made
}

// dataKinds hold what no controller can make again.
var dataKinds = sets.New("StatefulSet.apps", "PersistentVolumeClaim", "PersistentVolume", "Namespace")

func (l loss) losesData(h *history.History) bool {
	orphans := strings.EqualFold(h.Entries[l.entry].Request.Cascade, string(metav1.DeletePropagationOrphan))
	return l.damage == deletion && !orphans && dataKinds.Has(l.subject.GroupKind().String())
}

// isToldBy reports whether an error of recovers is about the same loss: the object is gone, or the field is wrong.
func (l loss) isToldBy(finding verdict.Finding) bool {
	if finding.Check != scenario.CheckRecovers || !finding.IsError() || l.refused || finding.Object == nil || finding.Object.GroupKind() != l.subject.GroupKind() {
		return false
	}
	if l.damage == deletion {
		return !strings.HasSuffix(finding.Cause, "too many") && (len(finding.Diff) == 0 || finding.Diff[0].Path == equiv.CountPath)
	}
	return !slices.ContainsFunc(l.diff, func(changed verdict.Difference) bool {
		return !slices.ContainsFunc(paths(finding.Diff), func(path string) bool { return diff.Covers(changed.Path, path) })
	})
}

func (l loss) finding(h *history.History) verdict.Finding {
	entry, key := &h.Entries[l.entry], kube.KeyOf(l.object)
	finding := verdict.Finding{Check: scenario.CheckPreserves, Cause: string(l.damage), Object: &key, Verb: entry.Request.Verb, Diff: l.diff}
	if entry.Request.Subresource == "eviction" {
		finding.Verb = "delete"
	}
	when, others := "under the fault", "every fault-free run"
	if onlyUpgrades(h) {
		when, others = "after the upgrade", "a fresh install"
	}
	var did string
	switch {
	case l.refused:
		finding.Cause = "refused " + finding.Cause
		did = fmt.Sprintf("tried to %s %s, which %s keeps; only a refusal stopped it: %s", l.damage, key, others, refusal(entry.Request))
	case l.damage == roll:
		did = fmt.Sprintf("rolled the pods of %s, which %s leaves running: %s", key, others, fieldList(l.diff))
	case l.damage == overwrite:
		did = fmt.Sprintf("overwrote the generated value %s of %s, which %s keeps", l.field, key, others)
	default:
		did = fmt.Sprintf("deleted %s, which %s keeps", key, others)
	}
	finding.Message = fmt.Sprintf("%s, %s %s", when, entry.Controller, did)
	return finding
}
