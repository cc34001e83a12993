package check

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/rehearse/rehearse/internal/diff"
	"github.com/rehearse/rehearse/internal/kube"
)

// noise is what differs between fault-free runs, and so says nothing about a fault.
type noise struct {
	// steady holds the objects that every run had at some checkpoint.
	steady map[kube.Key]bool
	// renamed holds the kinds with objects whose names differ from run to run. Those are only counted.
	renamed map[schema.GroupKind]bool
	// uncounted holds the objects whose number differs.
	uncounted map[kube.Key]bool
	// values holds the fields whose value differs, and optional those whose presence does.
	values, optional map[field]bool
	// open holds the maps and lists whose keys differ, so that a key never seen is no surprise.
	open map[field]bool
}

type field struct {
	object kube.Key
	path   string
}

// learnNoise compares the runs' snapshots of each checkpoint.
func learnNoise(checkpoints map[int][]snapshot) *noise {
	n := &noise{
		steady: map[kube.Key]bool{}, renamed: map[schema.GroupKind]bool{}, uncounted: map[kube.Key]bool{},
		values: map[field]bool{}, optional: map[field]bool{}, open: map[field]bool{},
	}
	for _, runs := range checkpoints {
		seen := map[kube.Key]int{}
		for _, run := range runs {
			for key := range run {
				seen[key]++
			}
		}
		for _, run := range runs {
			for key, g := range run {
				if seen[key] == len(runs) {
					n.steady[key] = true
				} else if !g.ambient {
					n.renamed[key.GroupKind()] = true
				}
			}
		}
	}
	for _, runs := range checkpoints {
		first := n.fold(runs[0])
		for _, run := range runs[1:] {
			other := n.fold(run)
			n.learn(first, other)
			n.learn(other, first)
		}
	}
	return n
}

// fold puts the objects with unsteady names into one group a kind, with no fields.
func (n *noise) fold(state snapshot) snapshot {
	if len(n.renamed) == 0 {
		return state
	}
	folded := make(snapshot, len(state))
	for _, key := range state.keys() {
		g := state[key]
		if n.steady[key] || g.ambient || !n.renamed[key.GroupKind()] {
			folded[key] = g
			continue
		}
		key = kube.Key{Group: key.Group, Kind: key.Kind, Name: "*"}
		if folded[key] == nil {
			folded[key] = &group{sample: g.sample, controller: g.controller}
		}
		folded[key].count += g.count
	}
	return folded
}

func (n *noise) learn(one, other snapshot) {
	for key, g := range one {
		twin := other[key]
		if twin == nil || twin.count != g.count {
			n.uncounted[key] = true
			continue
		}
		var containers map[string]bool
		for path, value := range g.fields {
			twinValue, present := twin.fields[path]
			if value == twinValue || value == anything {
				continue
			}
			n.values[field{key, path}] = true
			if present {
				continue
			}
			n.optional[field{key, path}] = true
			if containers == nil {
				containers = twin.containers()
			}
			shared := ""
			for _, ancestor := range diff.Ancestors(path) {
				if containers[ancestor] {
					shared = ancestor
				}
			}
			n.open[field{key, shared}] = true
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

// excuses reports whether fault-free runs differ in a field in the same way.
func (n *noise) excuses(object kube.Key, path, want, got string) bool {
	at := field{object, path}
	switch {
	case want == anything, got == anything, want == "" && got == stamp, n.optional[at]:
		return true
	case want != "" && got != "":
		return n.values[at]
	case want == "":
		for _, ancestor := range diff.Ancestors(path) {
			if n.open[field{object, ancestor}] {
				return true
			}
		}
	}
	return false
}
