package engine

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/check/model"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// variant is a fault-free scenario with a harmless part of a fault added. A run of it joins the baseline, so
// that what this part rightly changes counts as measured variation.
type variant struct {
	Scenario *scenario.Scenario
	// Places maps its steps to those of the fault-free scenario.
	Places []int
}

// newVariant replaces each step by those that rewrite returns.
func newVariant(plain *scenario.Scenario, rewrite func(index int, each scenario.Step) []scenario.Step) variant {
	v := variant{Scenario: new(*plain)}
	v.Scenario.Steps = nil
	for i, each := range plain.Steps {
		for _, rewritten := range rewrite(i, each) {
			v.Scenario.Steps, v.Places = append(v.Scenario.Steps, rewritten), append(v.Places, i)
		}
	}
	return v
}

func (v variant) renumber(h *history.History) *history.History {
	for i := range h.Entries {
		if entry := &h.Entries[i]; entry.Step >= 0 {
			entry.Step = v.Places[entry.Step]
		}
	}
	return h
}

// unseenVariants serves a drop-watch that hides a whole step. A controller need not show a trace of a step
// that it never saw, so in the variant it sees none before the fault ends.
func unseenVariants(s, plain *scenario.Scenario, places map[int]int) (all []variant) {
	settles := func(each scenario.Step) bool { return each.Acts() && !each.NoSettle }
	for at, each := range s.Steps {
		drop, isFault := each.Verb.(step.Fault)
		if !isFault || drop.Do != scenario.FaultDropWatch || drop.Times < 2 {
			continue
		}
		for _, earlier := range plain.Steps[:places[at]+1] {
			if settles(earlier) {
				drop.Times++
			}
		}
		left := drop.Times
		all = append(all, newVariant(plain, func(index int, each scenario.Step) (steps []scenario.Step) {
			if index == 0 {
				steps = append(steps, scenario.Step{Verb: drop})
			}
			if left == 0 || !each.Expects() {
				steps = append(steps, each)
			}
			if left > 0 && settles(each) {
				left--
			}
			return steps
		}))
	}
	return all
}

// rivalWrite is the label that a conflict fault put on an object.
type rivalWrite struct {
	// step is the step under way.
	step int
	key  kube.Key
	ref  scenario.Ref
}

// allowForRival plays a run again if it differs from the baseline after a conflict. The rival's label may be all that
// makes it differ, as when the controller hashes labels, so the second baseline has runs with that label.
func (j *judgement) allowForRival(main run.Result) run.Result {
	if main.Baseline == nil || main.History == nil || main.Err != nil || main.Script != nil {
		return main
	}
	writes := rivalWrites(main.History)
	if len(writes) == 0 || !slices.ContainsFunc(check.All, func(c check.Check) bool {
		return c.OnRequest && c.AppliesTo(main.Scenario) && len(c.Judge(j.evidenceOf(main)).Findings) > 0
	}) {
		return main
	}
	labelled, err := j.baseline(writes...)
	if main.Err = err; labelled.baseline == nil {
		return main
	}
	main.Baseline = labelled.baseline
	return j.play(main.Config)
}

func rivalWrites(h *history.History) (all []rivalWrite) {
	for _, entry := range h.Entries {
		if entry.Input == nil || entry.Input.Fault != scenario.FaultConflict || len(entry.Input.Writes) == 0 {
			continue
		}
		key := entry.Input.Key
		ref := scenario.Ref{Kind: strings.ToLower(key.GroupKind().String()), Name: key.Name}
		if prefix := model.GeneratedPrefix(entry.Input.Writes[0].Object()); prefix != "" {
			ref.Name = prefix + "*"
		}
		ref.Name = h.Portable(ref.Name)
		if key.Namespace != h.Namespace {
			ref.Namespace = h.Portable(key.Namespace)
		}
		all = append(all, rivalWrite{entry.Step, key, ref})
	}
	return all
}

// labelledVariants puts the rival's label on with no conflict: as the scenario creates the object, and after
// the step in which the rival wrote. A restart then shows it to a controller that ignores changes of labels.
func labelledVariants(plain *scenario.Scenario, places map[int]int, writes []rivalWrite) []variant {
	if len(writes) == 0 {
		return nil
	}
	const value = "measured"
	labelled := func(manifests []scenario.Manifest) []scenario.Manifest {
		manifests = slices.Clone(manifests)
		for i, manifest := range manifests {
			key := kube.KeyOf(manifest.Object)
			if slices.ContainsFunc(writes, func(w rivalWrite) bool { return w.key.GroupKind() == key.GroupKind() && w.ref.Name == key.Name }) {
				labels := map[string]string{scenario.RivalLabel: value}
				for name, text := range manifest.Object.GetLabels() {
					labels[name] = text
				}
				manifests[i].Object = manifest.Object.DeepCopy()
				manifests[i].Object.SetLabels(labels)
			}
		}
		return manifests
	}
	created := newVariant(plain, func(_ int, each scenario.Step) []scenario.Step {
		if apply, applies := each.Verb.(step.Apply); applies {
			apply.Manifests = labelled(apply.Manifests)
			each.Verb = apply
		}
		return []scenario.Step{each}
	})
	created.Scenario.Given = labelled(plain.Given)

	label := map[string]any{"metadata": map[string]any{"labels": map[string]any{scenario.RivalLabel: value}}}
	patched := newVariant(plain, func(index int, each scenario.Step) []scenario.Step {
		steps := []scenario.Step{each}
		for _, w := range writes {
			if actingStep(plain, places[w.step]) == index {
				patch := step.Patch{Selection: step.Selection{Object: w.ref}, Type: types.MergePatchType, Body: label}
				steps = append(steps, scenario.Step{Verb: patch}, scenario.Step{Verb: step.Restart{}})
			}
		}
		return steps
	})
	return []variant{created, patched}
}

// actingStep returns the last acting step up to a step, or else the first step.
func actingStep(s *scenario.Scenario, index int) int {
	for index > 0 && !s.Steps[index].Acts() {
		index--
	}
	return max(index, 0)
}
