package equiv

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// variation is what differs between fault-free runs, and so says nothing about a fault.
type variation struct {
	// stable holds the objects that every run had at some checkpoint.
	stable map[kube.Key]bool
	// renamed holds the kinds with objects whose names differ from run to run. Those are only counted.
	renamed map[schema.GroupKind]bool
	// uncounted holds the objects whose number differs.
	uncounted map[kube.Key]bool
	// values holds the fields whose value differs, and optional those whose presence does.
	values   map[Field]extent
	optional map[Field]bool
	// open holds the maps and lists whose keys differ, so that a key never seen is expected.
	open map[Field]bool
}

// extent says how much of a value varies.
type extent int

const (
	// idsAndTimes means that the text around its UUIDs and timestamps is constant.
	idsAndTimes extent = iota + 1
	wholeValue
)

// measureVariation compares the runs' states of each checkpoint.
func measureVariation(checkpoints map[int][]State) *variation {
	v := &variation{
		stable: map[kube.Key]bool{}, renamed: map[schema.GroupKind]bool{}, uncounted: map[kube.Key]bool{},
		values: map[Field]extent{}, optional: map[Field]bool{}, open: map[Field]bool{},
	}
	for _, runs := range checkpoints {
		seen := map[kube.Key]int{}
		for _, run := range runs {
			for key := range run.groups {
				seen[key]++
			}
		}
		for _, run := range runs {
			for key, g := range run.groups {
				if seen[key] == len(runs) {
					v.stable[key] = true
				} else if !g.clusterMade {
					v.renamed[key.GroupKind()] = true
				}
			}
		}
	}
	for _, runs := range checkpoints {
		first := v.mergeRenamed(runs[0].groups)
		for _, run := range runs[1:] {
			other := v.mergeRenamed(run.groups)
			v.learn(first, other)
			v.learn(other, first)
		}
	}
	return v
}

// mergeRenamed puts the objects whose names vary into one group a kind, with no fields.
func (v *variation) mergeRenamed(state groups) groups {
	if len(v.renamed) == 0 {
		return state
	}
	merged := make(groups, len(state))
	for _, key := range sortedKeys(state) {
		g := state[key]
		if v.stable[key] || g.clusterMade || !v.renamed[key.GroupKind()] {
			merged[key] = g
			continue
		}
		key = kube.Key{Group: key.Group, Kind: key.Kind, Name: "*"}
		if merged[key] == nil {
			merged[key] = &group{example: g.example, controller: g.controller}
		}
		merged[key].count += g.count
	}
	return merged
}

func (v *variation) learn(one, other groups) {
	for key, g := range one {
		counterpart := other[key]
		if counterpart == nil || counterpart.count != g.count {
			v.uncounted[key] = true
			continue
		}
		var containers map[string]bool
		for path, value := range g.fields {
			otherValue, present := counterpart.fields[path]
			if value == otherValue {
				continue
			}
			varies := wholeValue
			if maskIDsAndTimes(value) == maskIDsAndTimes(otherValue) {
				varies = idsAndTimes
			}
			v.values[Field{key, path}] = max(v.values[Field{key, path}], varies)
			if present {
				continue
			}
			v.optional[Field{key, path}] = true
			if containers == nil {
				containers = counterpart.containers()
			}
			shared := ""
			for _, ancestor := range diff.Ancestors(path) {
				if containers[ancestor] {
					shared = ancestor
				}
			}
			v.open[Field{key, shared}] = true
		}
	}
}

func (g *group) containers() map[string]bool {
	all := map[string]bool{}
	for path := range g.fields {
		for _, ancestor := range diff.Ancestors(path) {
			all[ancestor] = true
		}
	}
	return all
}

// explains reports whether fault-free runs differ in a field in the same way.
func (v *variation) explains(at Field, want, got string) bool {
	switch {
	case want != "" && got != "":
		return v.values[at] == wholeValue || v.values[at] == idsAndTimes && maskIDsAndTimes(want) == maskIDsAndTimes(got)
	case v.optional[at]:
		return true
	}
	return want == "" && slices.ContainsFunc(diff.Ancestors(at.Path), func(path string) bool { return v.open[Field{at.Object, path}] })
}
