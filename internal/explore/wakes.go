package explore

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/check"
	"github.com/rehearse/rehearse/internal/scenario"
)

// missedWakes looks for changes that should wake the controller and do not. Nobody has said what it
// should do about them, so it is left to itself for a long time and then forced to reconcile: what
// it does only then, it had missed. That takes the virtual clock.
func (p *point) missedWakes() {
	if !p.probesAreCheap() {
		return
	}
	if p.isFirstWith(isRunningPod) {
		pod := p.inventory[p.act][slices.IndexFunc(p.inventory[p.act], isRunningPod)]
		if ref, found := p.ref(pod.Object); found {
			unready := map[string]any{"status": map[string]any{"conditions": []any{map[string]any{"type": "Ready", "status": "False"}}}}
			p.addWake("a pod turns unready", scenario.Step{Patch: &scenario.Patch{Object: ref, Type: types.MergePatchType, Body: unready, Subresource: "status"}})
		}
	}
	if p.isFirstWith(isRoot) {
		for _, holding := range p.inventory[p.act] {
			if holding.Given && !holding.Reconciled && !holdsOthers(holding.Key) && !p.ownsAny(holding) {
				p.applyLate(holding)
			}
		}
	}
}

func isRoot(h check.Holding) bool { return h.Given && h.Reconciled }

func isRunningPod(h check.Holding) bool {
	phase, _, _ := unstructured.NestedString(h.Object.Object, "status", "phase")
	return h.Key.Group == "" && h.Key.Kind == "Pod" && !h.Given && phase == "Running"
}

// isFirstWith reports whether this point has such an object, and the one before had none.
func (p *point) isFirstWith(test func(check.Holding) bool) bool {
	return slices.ContainsFunc(p.inventory[p.act], test) && (p.previous == nil || !slices.ContainsFunc(p.inventory[p.previous.act], test))
}

func (p *point) ownsAny(owner check.Holding) bool {
	return slices.ContainsFunc(p.inventory[p.act], func(h check.Holding) bool {
		return slices.ContainsFunc(h.Object.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == owner.Object.GetUID() })
	})
}

func (p *point) addWake(name string, change scenario.Step) *plan {
	change.NoSettle = true
	added := p.add(name, change, scenario.Step{Wait: &p.patience})
	added.probes = true
	return added
}

// applyLate tells the story up to this point without a fixture, and then applies it.
func (p *point) applyLate(fixture check.Holding) {
	manifest, scripted := p.manifestOf(fixture.Key)
	if !scripted {
		return
	}
	without := func(all []scenario.Manifest) []scenario.Manifest {
		return slices.DeleteFunc(slices.Clone(all), func(m scenario.Manifest) bool { return p.describes(m, fixture.Key) })
	}
	base := *p.scenario
	base.Given, base.Steps = without(base.Given), nil
	for _, step := range p.scenario.Steps[:p.act+1] {
		if step.Apply != nil {
			if step.Apply = without(step.Apply); len(step.Apply) == 0 {
				continue
			}
		}
		if !step.Expects() && !isFault(step) {
			base.Steps = append(base.Steps, step)
		}
	}
	late := p.addWake("fixture "+fixture.Key.String()+" comes late", scenario.Step{Apply: []scenario.Manifest{manifest}})
	late.base, late.keep = &base, len(base.Steps)
}
