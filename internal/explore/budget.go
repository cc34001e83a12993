package explore

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

// withinBudget returns a context that cuts short whatever still runs when the budget ends.
func (e *exploration) withinBudget(ctx context.Context) (context.Context, context.CancelFunc) {
	if e.options.Budget == 0 || e.options.List {
		return context.WithCancel(ctx)
	}
	return context.WithDeadlineCause(ctx, e.began.Add(e.options.Budget), errors.New("the budget ended"))
}

// runsToReport is about what it takes to confirm and shrink a finding.
const runsToReport = 12

// budgetIsSpent reports whether the time that is left is needed for the findings so far. They get a quarter of
// the budget at most. The caller holds the mutex.
func (e *exploration) budgetIsSpent() bool {
	if e.options.Budget == 0 {
		return false
	}
	eachRun := e.spent / time.Duration(max(e.progress.Done, 1)*e.options.Parallel)
	reserved := min(eachRun*time.Duration(runsToReport*len(e.groupFailures())), e.options.Budget/4)
	return time.Since(e.began) >= e.options.Budget-reserved
}

// spread orders plans so that, wherever it is cut, each tier has had an equal share, each sort of plan an equal
// share of its tier, and each step an equal share of each sort. A sort begins with its highest risk, and goes
// on to the steps that have had the least in all. Within a step the highest risk comes first.
func spread(plans []plan) iter.Seq[plan] {
	type cell struct {
		sort string
		step int
	}
	return func(yield func(plan) bool) {
		var queues [][]plan
		places := map[cell]int{}
		for _, p := range slices.SortedStableFunc(slices.Values(plans), func(a, b plan) int { return cmp.Compare(b.risk, a.risk) }) {
			at, found := places[cell{p.sort, p.step}]
			if !found {
				at, places[cell{p.sort, p.step}], queues = len(queues), len(queues), append(queues, nil)
			}
			queues[at] = append(queues[at], p)
		}
		tiers, sorts, cells, steps := map[string]int{}, map[string]int{}, map[cell]int{}, map[int]int{}
		stepShare := func(p plan) int { return min(sorts[p.sort], 1) * steps[p.step] }
		for range plans {
			next := slices.MinFunc(slices.DeleteFunc(slices.Clone(queues), func(queue []plan) bool { return len(queue) == 0 }), func(one, other []plan) int {
				a, b := one[0], other[0]
				return cmp.Or(tiers[a.tier]-tiers[b.tier], sorts[a.sort]-sorts[b.sort], cells[cell{a.sort, a.step}]-cells[cell{b.sort, b.step}],
					stepShare(a)-stepShare(b), cmp.Compare(b.risk, a.risk), a.order-b.order)
			})[0]
			at := places[cell{next.sort, next.step}]
			queues[at] = queues[at][1:]
			tiers[next.tier]++
			sorts[next.sort]++
			cells[cell{next.sort, next.step}]++
			steps[next.step]++
			if !yield(next) {
				return
			}
		}
	}
}

// The values of Coverage.By.
const (
	byAll  = "all"
	byTier = "tier"
	byStep = "step"
	bySort = "kind of plan"
)

// coverage counts what was tried, or returns nil if that is everything.
func coverage(plans []plan, untried map[int]bool) (all []verdict.Coverage) {
	if len(untried) == 0 {
		return nil
	}
	count := func(by string, plans []plan, name func(plan) string) {
		for _, p := range plans {
			at := slices.IndexFunc(all, func(c verdict.Coverage) bool { return c.By == by && c.Name == name(p) })
			if at < 0 {
				at, all = len(all), append(all, verdict.Coverage{By: by, Name: name(p)})
			}
			if all[at].Plans++; !untried[p.order] {
				all[at].Tried++
			}
		}
	}
	count(byAll, plans, func(plan) string { return "" })
	count(byTier, plans, func(p plan) string { return p.tier })
	count(byStep, slices.SortedStableFunc(slices.Values(plans), func(a, b plan) int { return a.step - b.step }), func(p plan) string { return strconv.Itoa(p.step) })
	count(bySort, plans, func(p plan) string { return p.sort })
	return all
}
