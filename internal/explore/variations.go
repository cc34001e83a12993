package explore

import (
	"fmt"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/history"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
)

// point is a point of rest in a survey, where variations branch off.
type point struct {
	*survey
	act int
	// previous is the point before it, or nil.
	previous *point
	plans    []plan
}

// variations is the third tier: what else users and other controllers do, at each point of rest
// whose state is new.
func (s *survey) variations() []plan {
	var all []plan
	var previous *point
	for _, act := range s.rests() {
		p := &point{survey: s, act: act, previous: previous}
		if previous == nil || !slices.EqualFunc(s.inventory[previous.act], s.inventory[act], func(a, b check.Holding) bool { return a.Object == b.Object }) {
			p.vary()
		}
		all, previous = append(all, p.plans...), p
	}
	// Where one object stands for its kind, the others give plans of the same name.
	named := map[string]bool{}
	return slices.DeleteFunc(all, func(p plan) bool {
		repeated := named[p.name]
		named[p.name] = true
		return repeated
	})
}

func (p *point) vary() {
	p.restore()
	// Of the objects that share a generated name, a step can name only the oldest.
	named := map[scenario.Ref]bool{}
	for _, holding := range p.inventory[p.act] {
		ref, found := p.ref(holding.Object)
		if !found || named[ref] {
			continue
		}
		named[ref] = true
		manifest, scripted := p.manifestOf(holding.Key)
		switch {
		case holding.Made || holding.Owed:
			p.varyChild(holding, ref)
		case holding.Given && holding.Reconciled:
			p.varyRoot(holding, ref)
			if scripted {
				p.recreate(holding, ref, manifest)
			}
		case scripted && !holdsOthers(holding.Key):
			// No probes: a controller that does not watch a fixture rightly notices its loss late.
			p.add("fixture "+place(ref)+" deleted", deletion(ref, ""))
		}
	}
	p.plantInVacancies()
	p.missedWakes()
}

// add makes a plan that ends the scenario at this point with other steps. The result is valid until
// the next call.
func (p *point) add(name string, ending ...scenario.Step) *plan {
	p.plans = append(p.plans, plan{
		name: fmt.Sprintf("%s after step %d", name, p.act+1),
		base: p.scenario, keep: endOfAct(p.scenario.Steps, p.act), ending: ending,
	})
	return &p.plans[len(p.plans)-1]
}

func (p *point) probesAreCheap() bool { return p.history.Clock != history.Real }

func place(ref scenario.Ref) string { return strings.TrimPrefix(ref.Namespace+"/"+ref.String(), "/") }

// holdsOthers reports whether deleting an object takes the ground from under the scenario itself.
func holdsOthers(key kube.Key) bool {
	return key.Group == "" && key.Kind == "Namespace" || key.Kind == "CustomResourceDefinition"
}

func deletion(ref scenario.Ref, cascade metav1.DeletionPropagation) scenario.Step {
	return scenario.Step{Delete: &scenario.Delete{Object: ref, Cascade: cascade}}
}

// restore backs everything up and brings it back. Where the scenario played another controller by
// writing a status, it does so again. If it wrote a reconciled object's, no restore could be fair.
func (p *point) restore() {
	steps := []scenario.Step{{Restore: &struct{}{}}}
	if p.act >= p.transient {
		// The time that a restore takes must not be what changes the state.
		steps = slices.Insert(steps, 0, scenario.Step{Wait: &p.patience})
	}
	worthwhile := false
	for _, holding := range p.inventory[p.act] {
		worthwhile = worthwhile || holding.Reconciled || holding.Made
		if !holding.StatusGiven {
			continue
		}
		ref, found := p.ref(holding.Object)
		if !found || holding.Reconciled {
			return
		}
		steps[len(steps)-1].NoSettle = true
		status := map[string]any{"status": p.portableValue(holding.Object.Object["status"])}
		steps = append(steps, scenario.Step{Patch: &scenario.Patch{Object: ref, Type: types.MergePatchType, Body: status, Subresource: "status"}})
	}
	if worthwhile {
		p.add("restore", steps...).checks = []scenario.Check{scenario.CheckEffects, scenario.CheckRecovers}
	}
}

func (p *point) varyChild(child check.Holding, ref scenario.Ref) {
	isNew := !p.previous.holds(child.Key)
	if child.Owed && !holdsOthers(child.Key) {
		deleted := p.add(place(ref)+" deleted", deletion(ref, ""))
		deleted.checks = []scenario.Check{scenario.CheckRepairs}
		if !isNew {
			// By now it may be an old revision, or its owner paused. Then even a restart leaves it gone.
			control := *deleted
			control.ending = []scenario.Step{deletion(ref, ""), {Restart: &scenario.Lifecycle{}}}
			deleted.control = &control
		} else if unseen := p.deleteUnseen(child, ref); unseen != nil {
			unseen.checks = []scenario.Check{scenario.CheckRepairs}
		}
	}
	label := map[string]any{"metadata": map[string]any{"labels": map[string]any{scenario.RivalLabel: "explored"}}}
	// The restart wakes a controller that does not care for changes of labels.
	p.add("a rival's label on "+place(ref), scenario.Step{Patch: &scenario.Patch{Object: ref, Type: types.MergePatchType, Body: label}},
		scenario.Step{Restart: &scenario.Lifecycle{}})

	if !child.Made || child.Reconciled || holdsOthers(child.Key) || p.steadyName(child.Key) == "" {
		return
	}
	stranger := p.stranger(child.Object, child.Key)
	if isNew {
		p.plantBefore(stranger)
	}
	if len(child.Object.GetFinalizers()) == 0 {
		p.add("a stranger in place of "+place(ref), scenario.Step{Stop: &scenario.Lifecycle{}}, deletion(ref, ""),
			scenario.Step{Apply: []scenario.Manifest{stranger}}, scenario.Step{Start: &scenario.Lifecycle{}}).probes = p.probesAreCheap()
	}
}

// deleteUnseen deletes an object while its watch is down, so that the informer learns of it from the
// next list and hands its handlers a tombstone. One object stands for its kind.
func (p *point) deleteUnseen(holding check.Holding, ref scenario.Ref) *plan {
	kind := holding.Key.GroupKind()
	if len(holding.Object.GetFinalizers()) > 0 || !slices.Contains(p.watchedKinds(), kind) {
		return nil
	}
	drop := scenario.Fault{When: scenario.Trigger{Kind: p.kindName(kind)}, Do: scenario.FaultDropWatch}
	return p.add("a "+kind.String()+" deleted unseen", faultStep(drop), deletion(ref, ""))
}

func (p *point) varyRoot(root check.Holding, ref scenario.Ref) {
	for _, cascade := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan} {
		p.add(fmt.Sprintf("%s deleted (%s)", place(ref), cascade), deletion(ref, cascade))
	}
	if len(root.Object.GetFinalizers()) > 0 {
		// The collector then takes the children before the finalizer runs.
		p.add(place(ref)+" deleted (Foreground) while stopped", scenario.Step{Stop: &scenario.Lifecycle{}},
			deletion(ref, metav1.DeletePropagationForeground), scenario.Step{Start: &scenario.Lifecycle{}})
	}
	if p.act >= 0 && !p.previous.holds(root.Key) {
		p.deleteUnseen(root, ref)
		p.deleteUnguarded(root, ref)
	}
}

// recreate deletes a root and makes it again: at leisure, at once, and with the controller then
// shown the old one as it was while terminating.
func (p *point) recreate(root check.Holding, ref scenario.Ref, manifest scenario.Manifest) {
	gone, again := deletion(ref, ""), scenario.Step{Apply: []scenario.Manifest{manifest}}
	p.add(place(ref)+" recreated", gone, again).probes = p.probesAreCheap()
	hasty := gone
	hasty.NoSettle = true
	p.add(place(ref)+" recreated at once", hasty, again)
	if len(root.Object.GetFinalizers()) > 0 {
		const actsSinceTerminating = 2
		rewind := scenario.Fault{When: scenario.Trigger{Kind: p.kindName(root.Key.GroupKind()), Nth: actsSinceTerminating}, Do: scenario.FaultRewind}
		p.add(place(ref)+" recreated and rewound", scenario.Step{Stop: &scenario.Lifecycle{}}, gone, scenario.Step{Start: &scenario.Lifecycle{}},
			again, faultStep(rewind))
	}
}

// manifestOf returns the scenario's latest manifest of an object, up to this point.
func (p *point) manifestOf(key kube.Key) (latest scenario.Manifest, found bool) {
	manifests := slices.Clone(p.scenario.Given)
	for _, step := range p.scenario.Steps[:p.act+1] {
		if step.Rejected == nil {
			manifests = append(manifests, step.Apply...)
		}
	}
	for _, manifest := range slices.Backward(manifests) {
		if p.describes(manifest, key) {
			return manifest, true
		}
	}
	return latest, false
}

// describes reports whether a manifest of the scenario is that of an object of the run.
func (s *survey) describes(manifest scenario.Manifest, key kube.Key) bool {
	key, named := portableKey(s.history, key), kube.KeyOf(manifest.Object)
	if named.Namespace == "" && key.Namespace == namespaceVariable || key.Namespace == "" {
		named.Namespace = key.Namespace
	}
	return named == key
}
