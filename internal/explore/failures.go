package explore

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/check/equiv"
	"github.com/rehearse/rehearse/internal/explore/edit"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// failure is a cause of findings that some plans ran into.
type failure struct {
	// occurrences holds the earliest of those plans, one of each sort.
	occurrences []occurrence
	// plans holds the order of each.
	plans sets.Set[int]
}

// occurrence is one plan's finding.
type occurrence struct {
	plan    plan
	finding verdict.Finding
	history *history.History
}

// keptOccurrences bounds the memory that a cause takes, however many plans run into it.
const keptOccurrences = 4

func (f *failure) finding() verdict.Finding { return f.occurrences[0].finding }

// recordFailure adds an occurrence to the failure of its cause. The caller holds the mutex.
func (e *exploration) recordFailure(o occurrence) {
	f := e.failures[o.finding.Cause]
	if f == nil {
		f = &failure{plans: sets.New[int]()}
		e.failures[o.finding.Cause] = f
	}
	f.plans.Insert(o.plan.order)
	f.occurrences = append(f.occurrences, o)
	slices.SortFunc(f.occurrences, func(a, b occurrence) int { return cmp.Compare(a.plan.order, b.plan.order) })
	sorts := sets.New[string]()
	f.occurrences = slices.DeleteFunc(f.occurrences, func(o occurrence) bool {
		repeated := sorts.Has(o.plan.sort)
		return len(sorts.Insert(o.plan.sort)) > keptOccurrences || repeated
	})
}

func byHarm(a, b verdict.Finding) int { return cmp.Compare(check.Harm(a), check.Harm(b)) }

// groupFailures puts together the failures that one mistake explains, each group led by its most harmful. With
// FailFast only one group has an error that is not known.
func (e *exploration) groupFailures() (groups [][]*failure) {
	stopped := false
	for _, f := range slices.SortedFunc(maps.Values(e.failures), func(a, b *failure) int {
		return cmp.Or(byHarm(a.finding(), b.finding()), cmp.Compare(a.occurrences[0].plan.order, b.occurrences[0].plan.order),
			cmp.Compare(a.finding().Cause, b.finding().Cause))
	}) {
		if at := f.explainedBy(groups); at >= 0 {
			groups[at] = append(groups[at], f)
		} else if stops := e.options.FailFast && e.isNewError(f.finding()); !stops || !stopped {
			groups, stopped = append(groups, []*failure{f}), stopped || stops
		}
	}
	return groups
}

// explainedBy returns the index of the group that a failure belongs to, or -1. It may be that group's mistake on
// another kind, met by the same sort of plan. Or it may be a second symptom on one kind, which never came alone.
// Edits go together if they are of one field, or have one symptom.
func (f *failure) explainedBy(groups [][]*failure) int {
	own, first, accompanied := f.finding(), -1, sets.New[int]()
	for at, group := range groups {
		for _, other := range group {
			theirs := other.finding()
			if own.Object == nil || theirs.Object == nil || own.Controller != theirs.Controller || own.FaultFreeSeed != nil || theirs.FaultFreeSeed != nil {
				continue
			}
			if own.Field != "" && theirs.Field != "" {
				if own.Field == theirs.Field || isSameSymptom(own, theirs) {
					return at
				}
				continue
			}
			if check.Mistake(own) == check.Mistake(theirs) && slices.ContainsFunc(f.occurrences, other.metBySortOf) {
				return at
			}
			if shared := f.plans.Intersection(other.plans); own.Object.GroupKind() == theirs.Object.GroupKind() && len(shared) > 0 {
				if accompanied = accompanied.Union(shared); first < 0 {
					first = at
				}
			}
		}
	}
	if !accompanied.Equal(f.plans) {
		return -1
	}
	return first
}

// isSameSymptom reports whether two edits went wrong in one way on one kind. They must be parts of one field, unless
// the kind is Pod: a pod that is not replaced misses every edit.
func isSameSymptom(a, b verdict.Finding) bool {
	inFields := func(f verdict.Finding) bool { return len(f.Diff) > 0 && f.Diff[0].Path != equiv.CountPath }
	return a.Object.GroupKind() == b.Object.GroupKind() && inFields(a) == inFields(b) &&
		(edit.TopField(a.Field) == edit.TopField(b.Field) || a.Object.Kind == "Pod" && inFields(a))
}

func (f *failure) metBySortOf(o occurrence) bool {
	return slices.ContainsFunc(f.occurrences, func(own occurrence) bool { return own.plan.sort == o.plan.sort })
}
