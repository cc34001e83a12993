// Package equiv decides whether two states are the same. A difference is ignored on four grounds only:
//
//   - a renaming of what the cluster, the clock or a mock handed out (rename.go, copies.go);
//   - a field that the cluster owns, by kind and full path (owned.go);
//   - what the cluster did only because time passed, where two runs differ in that (timed.go);
//   - variation measured between fault-free runs (variation.go, periodic.go).
//
// A guess from a field's name or a value's shape (guess.go) only turns a difference into a warning.
package equiv

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/history/diff"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

// Field is a field of an object, by its renamed key.
type Field struct {
	Object kube.Key
	Path   string
}

// Mismatch says how the objects under one renamed key differ: in number, or else in their fields.
type Mismatch struct {
	// Example is the real key of one of the objects.
	Key, Example kube.Key
	Controller   string
	// Want and Got are numbers of objects.
	Want, Got int
	Fields    []verdict.Difference
	// Source is set if the one field is a stale copy of that field of a Secret.
	Source *Field
	// Guess is set if every field looks harmless, and says what the first looks like.
	Guess string
}

// Certain reports whether the mismatch is an error rather than a warning.
func (m Mismatch) Certain() bool { return m.Guess == "" }

// WorthWaiting reports whether the controller should get time to mend the mismatch. A harmless-looking
// field that it has added will stay.
func (m Mismatch) WorthWaiting() bool {
	return m.Certain() || slices.ContainsFunc(m.Fields, func(d verdict.Difference) bool { return d.Want != "" })
}

// Reference holds the states that the fault-free runs of a scenario reached, and how they vary.
type Reference struct {
	// checkpoints and secretCopies are by step.
	checkpoints  map[int][]State
	secretCopies map[int][]secretCopy
	variation    *variation
	periodic     periodic
	hasEffects   bool
}

// NewReference learns from fault-free runs.
func NewReference(runs []*history.History) *Reference {
	r := &Reference{checkpoints: map[int][]State{}, secretCopies: map[int][]secretCopy{}, periodic: periodic{}}
	for _, h := range runs {
		r.periodic.learn(h)
		r.hasEffects = r.hasEffects || slices.ContainsFunc(h.Entries, func(e history.Entry) bool { return e.Call != nil && e.Call.IsEffect() })
		cluster := model.New(h)
		for _, i := range model.Checkpoints(h) {
			step := h.Entries[i].Step
			r.checkpoints[step] = append(r.checkpoints[step], Snapshot(cluster.Advance(i)))
		}
	}
	r.variation = measureVariation(r.checkpoints)
	for step, states := range r.checkpoints {
		r.secretCopies[step] = r.variation.learnSecretCopies(states)
	}
	return r
}

// Compare lists how a cluster differs from the nearest fault-free run at the checkpoint of a step.
func (r *Reference) Compare(step int, cluster *model.Cluster) (nearest []Mismatch) {
	if len(r.checkpoints[step]) == 0 {
		return nil
	}
	got, fewest := Snapshot(cluster), math.MaxInt
	for _, want := range r.checkpoints[step] {
		p := pair{want: want, got: got}
		found := dropTimed(r.compare(p), want.timed, got.timed)
		if len(found) > 1 && r.hasEffects {
			found = dropSwappedSerials(found)
		}
		found = p.applyGuesses(found)
		certain := len(slices.DeleteFunc(slices.Clone(found), func(m Mismatch) bool { return !m.Certain() }))
		if certain < fewest || certain == fewest && len(found) < len(nearest) {
			nearest, fewest = found, certain
		}
		if len(nearest) == 0 {
			break
		}
	}
	if fewest == 0 {
		return append(staleSecretCopy(r.secretCopies[step], got), nearest...)
	}
	return nearest
}

// CompareAcrossRestore lists how a cluster differs from its state before a restore.
func (r *Reference) CompareAcrossRestore(before State, cluster *model.Cluster) []Mismatch {
	p := pair{want: before, got: Snapshot(cluster), restored: true}
	// The restored cluster has forgotten its past runs and restarts.
	found := dropTimed(r.compare(p), before.timed, timed{})
	return p.applyGuesses(dropFields(found, func(object kube.Key, d verdict.Difference) bool {
		// A restore drops every status, and only a controller of that kind could write it again.
		return diff.Covers("status", d.Path) && cluster.Reconciler(object.GroupKind()) == ""
	}))
}

func (r *Reference) compare(p pair) (all []Mismatch) {
	want, got := r.variation.mergeRenamed(p.want.groups), r.variation.mergeRenamed(p.got.groups)
	both := maps.Clone(want)
	maps.Copy(both, got)
	for _, key := range sortedKeys(both) {
		wanted, seen := cmp.Or(want[key], &group{}), cmp.Or(got[key], &group{})
		m := Mismatch{Key: key, Example: both[key].example, Controller: both[key].controller, Want: wanted.count, Got: seen.count}
		switch {
		case m.Want != m.Got:
			if !both[key].clusterMade && !r.variation.uncounted[key] && !r.CreatesPeriodically(key.GroupKind()) {
				all = append(all, m)
			}
		case (!wanted.untouched || !seen.untouched) && !maps.Equal(wanted.fields, seen.fields):
			paths := maps.Clone(wanted.fields)
			maps.Copy(paths, seen.fields)
			for _, path := range slices.Sorted(maps.Keys(paths)) {
				at, d := Field{key, path}, verdict.Difference{Path: path, Want: wanted.fields[path], Got: seen.fields[path]}
				if d.Want != d.Got && !itemsDiffer(path, wanted.fields, seen.fields) &&
					!r.variation.explains(at, d.Want, d.Got) && !r.periodic.covers(key.GroupKind(), path) && !p.sameCopy(key, d) {
					m.Fields = append(m.Fields, d)
				}
			}
			if len(m.Fields) > 0 {
				all = append(all, m)
			}
		}
	}
	return all
}

// itemsDiffer reports whether a path holds the order of a list that has other items on the two sides.
// Its order then means nothing.
func itemsDiffer(path string, want, got map[string]string) bool {
	list, isOrder := strings.CutSuffix(path, orderSuffix)
	differs := func(leaf string) bool {
		return leaf != path && strings.HasPrefix(leaf, list) && want[leaf] != got[leaf]
	}
	return isOrder && slices.ContainsFunc(slices.AppendSeq(slices.Collect(maps.Keys(want)), maps.Keys(got)), differs)
}

// dropFields removes the differences that ignore picks, and the mismatches left with none.
func dropFields(all []Mismatch, ignore func(kube.Key, verdict.Difference) bool) []Mismatch {
	for i := range all {
		m := &all[i]
		m.Fields = slices.DeleteFunc(m.Fields, func(d verdict.Difference) bool { return ignore(m.Key, d) })
	}
	return slices.DeleteFunc(all, func(m Mismatch) bool { return m.Want == m.Got && len(m.Fields) == 0 })
}
