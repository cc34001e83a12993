package report

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

func shardOf(report *Report, index, count int) Part {
	report.Shard = &Shard{Index: index, Count: count}
	return Part{Name: fmt.Sprintf("%d.json", index), Report: report}
}

func sampleShards() []Part {
	var parts []Part
	for _, index := range []int{2, 0, 1} {
		report := sample()
		report.Results = slices.DeleteFunc(report.Results, func(result Result) bool { return result.Index%3 != index })
		parts = append(parts, shardOf(report, index, 3))
	}
	return parts
}

func TestMergedShardsEqualTheWhole(t *testing.T) {
	merged, err := Merge(sampleShards())
	if err != nil {
		t.Fatal(err)
	}
	if difference := cmp.Diff(render(t, JSON, sample()), render(t, JSON, merged)); difference != "" {
		t.Error(difference)
	}
}

func TestMergeRefuses(t *testing.T) {
	for want, spoil := range map[string]func([]Part) []Part{
		"shard 1/3 is missing":         func(parts []Part) []Part { return parts[:2] },
		"are both shard 2/3":           func(parts []Part) []Part { return append(parts, parts[0]) },
		"seeds differ":                 func(parts []Part) []Part { parts[1].Report.Seed++; return parts },
		"--clock real settings differ": func(parts []Part) []Part { parts[1].Report.RealClock = true; return parts },
		"scenarios differ":             func(parts []Part) []Part { parts[1].Report.Suite = "other"; return parts },
		"backends differ":              func(parts []Part) []Part { parts[2].Report.Backends = []string{"kind"}; return parts },
		"shard counts differ":          func(parts []Part) []Part { parts[1].Report.Shard.Count = 4; return parts },
		"is not a shard":               func(parts []Part) []Part { parts[0].Report.Shard = nil; return parts },
	} {
		if _, err := Merge(spoil(sampleShards())); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestExplorationsAreMergedByCause(t *testing.T) {
	clean, shorter := result("a Foo is made", verdict.Pass), exploredFailure()
	clean.Exploration = &verdict.Exploration{Plans: 10, Ran: 10}
	shorter.Findings[1].Replay.Story = []string{"short"}
	parts := []Part{shardOf(reportOf(clean), 0, 3), shardOf(reportOf(exploredFailure()), 1, 3), shardOf(reportOf(shorter), 2, 3)}
	for i, verbs := range []string{"get;list;patch", "get;patch", "list;patch"} {
		parts[i].Report.UnusedRules = []UnusedRules{{Controller: "foo", Rules: []string{"resources=pods,verbs=" + verbs, fmt.Sprintf("resources=only%d,verbs=get", i)}}}
	}
	merged, err := Merge(parts)
	if err != nil {
		t.Fatal(err)
	}
	got := merged.Results[0]
	if len(merged.Results) != 1 || got.Verdict != verdict.Fail || *got.Exploration != (verdict.Exploration{Plans: 94, Ran: 90}) || len(got.Findings) != 2 {
		t.Fatalf("merged into:\n%s", textOf(merged))
	}
	if replay := got.Findings[0].Replay; replay.Plans != 6 || !slices.Equal(replay.Story, []string{"short"}) {
		t.Errorf("kept the story %q, of %d plans", replay.Story, replay.Plans)
	}
	if rules := merged.UnusedRules[0].Rules; !slices.Equal(rules, []string{"resources=pods,verbs=patch"}) {
		t.Errorf("unused in every shard: %q", rules)
	}
}
