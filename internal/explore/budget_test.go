package explore

import (
	"slices"
	"testing"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history"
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
			// The first plan of each of the four sorts pays no heed to steps.
			if slices.Max(counts)-slices.Min(counts) > 2 && (by != byStep || tried >= 8) || by == byAll && counts[0] != tried {
				t.Fatalf("of the first %d plans, the shares by %s are %v", tried, by, counts)
			}
		}
	}
}

func TestTheHighestRiskOfEachSortComesFirst(t *testing.T) {
	plans := []plan{
		{sort: "stale", step: 1}, {sort: "stale", step: 1, risk: ownWrite}, {sort: "stale", step: 2},
		{sort: "rewind", step: 2, risk: ownWrite}, {sort: "rewind", step: 1}, {sort: "rewind", step: 1, risk: unrepeatableWrite},
	}
	for i := range plans {
		plans[i].order = i
	}
	var got []int
	for p := range spread(plans) {
		got = append(got, p.order)
	}
	if want := []int{5, 1, 3, 2, 0, 4}; !slices.Equal(got, want) {
		t.Errorf("got the order %v, want %v", got, want)
	}
}

func TestTheRiskOfAWrite(t *testing.T) {
	named, generated := &kube.Object{}, &kube.Object{}
	generated.SetGenerateName("web-")
	for name, c := range map[string]struct {
		verb  string
		write history.Write
		want  risk
	}{
		"a named create":     {"create", history.Write{After: named}, ownWrite},
		"a generated name":   {"create", history.Write{After: generated}, unrepeatableWrite},
		"a delete":           {"delete", history.Write{Before: named}, unrepeatableWrite},
		"an unchanged write": {"update", history.Write{Before: generated, After: generated}, 0},
	} {
		if got := riskOf(&history.Entry{Request: &history.Request{Verb: c.verb, Writes: []history.Write{c.write}}}); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}
}
