package explore

import (
	"cmp"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/rehearse/rehearse/internal/check"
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
		at := slices.IndexFunc(groups, func(group []*failure) bool { return slices.ContainsFunc(group, f.isExplainedBy) })
		if at >= 0 {
			groups[at] = append(groups[at], f)
		} else if stops := e.options.FailFast && e.isNewError(f.finding()); !stops || !stopped {
			groups, stopped = append(groups, []*failure{f}), stopped || stops
		}
	}
	return groups
}

// isExplainedBy reports whether a failure is another's mistake on a second kind, met by the same sort of plan, or
// a second symptom on the same kind, which never came without the other.
func (f *failure) isExplainedBy(other *failure) bool {
	one, two := f.finding(), other.finding()
	if one.Object == nil || two.Object == nil || one.Controller != two.Controller || one.FaultFreeSeed != nil || two.FaultFreeSeed != nil {
		return false
	}
	if one.Object.GroupKind() == two.Object.GroupKind() && other.plans.IsSuperset(f.plans) {
		return true
	}
	return check.Mistake(one) == check.Mistake(two) && f.occurrences[0].plan.sort == other.occurrences[0].plan.sort
}
