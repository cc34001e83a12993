package explore

import (
	"slices"
	"testing"
)

func TestAnyShareOfThePlansIsEven(t *testing.T) {
	var plans []plan
	for _, sort := range [][2]string{{tierCalls, "error"}, {tierCalls, "conflict"}, {tierWatches, "stale"}, {tierWatches, "rewind"}} {
		for step := range 3 {
			for range 10 {
				plans = append(plans, plan{tier: sort[0], sort: sort[1], step: step, order: len(plans)})
			}
		}
	}
	ordered, untried := slices.Collect(spread(plans)), map[int]bool{}
	for tried := len(plans) - 1; tried > 0; tried-- {
		untried[ordered[tried].order] = true
		shares := map[string][]int{}
		for _, c := range coverage(plans, untried) {
			shares[c.By] = append(shares[c.By], c.Tried)
		}
		for by, counts := range shares {
			if slices.Max(counts)-slices.Min(counts) > 2 || by == byAll && counts[0] != tried {
				t.Fatalf("of the first %d plans, the shares by %s are %v", tried, by, counts)
			}
		}
	}
}
