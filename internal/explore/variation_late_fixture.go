package explore

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/rehearse/rehearse/internal/check/model"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// applyFixtureLate applies each fixture only after the first roots, to find one that the controller
// neither watches nor retries for. It needs the virtual clock.
func applyFixtureLate(c *checkpoint) {
	if _, found := c.firstNew(isRoot); !found || !c.probesAreCheap() {
		return
	}
	for _, item := range c.items() {
		if item.Given && !item.Reconciled && !containsOthers(item.Key) && !c.ownsAny(item) {
			c.applyLate(item)
		}
	}
}

func (c *checkpoint) ownsAny(owner model.Item) bool {
	return slices.ContainsFunc(c.items(), func(item model.Item) bool {
		return slices.ContainsFunc(item.Object.GetOwnerReferences(), func(r metav1.OwnerReference) bool { return r.UID == owner.Object.GetUID() })
	})
}

// applyLate plays the scenario up to this checkpoint without a fixture, and then applies it.
func (c *checkpoint) applyLate(fixture model.Item) {
	manifest, scripted := c.manifestOf(fixture.Key)
	if !scripted {
		return
	}
	without := func(all []scenario.Manifest) []scenario.Manifest {
		return slices.DeleteFunc(slices.Clone(all), func(m scenario.Manifest) bool { return c.describes(m, fixture.Key) })
	}
	base := *c.scenario
	base.Given, base.Steps = without(base.Given), nil
	for _, step := range c.scenario.Steps[:c.act+1] {
		if apply, applies := step.Verb.(verbs.Apply); applies {
			if apply.Manifests = without(apply.Manifests); len(apply.Manifests) == 0 {
				continue
			}
			step.Verb = apply
		}
		if !step.Expects() && !isFault(step) {
			base.Steps = append(base.Steps, step)
		}
	}
	late := c.addMissedEvent(fixture.Key.String(), applyStep(manifest))
	late.base, late.keep = &base, len(base.Steps)
}
