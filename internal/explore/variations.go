package explore

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history"
)

// variation is something that users or other controllers do. It adds its plans at one checkpoint.
type variation struct {
	// name is stable: it begins the name of each of its plans, and docs/explore.md lists it.
	name  string
	plans func(*checkpoint)
}

// variations is the third tier, with those that find the most first.
var variations = []variation{
	{"delete-child", deleteChild},
	{"child-name-taken", takeChildName},
	{"delete-root", deleteRoot},
	{"delete-unwatched", deleteUnwatched},
	{"restore", restore},
	{upgradeVariation, upgrade},
	{"edit-spec", editSpec},
	{"neighbour", addNeighbour},
	{"bad-image", editToBadImage},
	{"delete-fixture", deleteFixture},
	{"unused-name-taken", takeUnusedName},
	{"replace-unwatched", replaceUnwatched},
	{"recreate-root", recreateRoot},
	{"unseen-step", hideStep},
	{"delete-while-stopped", deleteWhileStopped},
	{"delete-before-finalizer", deleteBeforeFinalizer},
	{"pods-fail", failAllPods},
	{"delete-namespace", deleteNamespace},
	{"odd-name", nameOddly},
	{"edit-child", editChild},
	{"edit-fixture", editFixture},
	{"rival-label", addRivalLabel},
	{"pod-unready", makePodUnready},
	{"late-fixture", applyFixtureLate},
}

// checkpoint is a moment of a survey at which the cluster had converged. Variations branch off there.
type checkpoint struct {
	*survey
	// act is the acting step that it follows.
	act int
	// previous is nil at the first checkpoint.
	previous *checkpoint
	// children, roots and fixtures are the objects that a step can name. A root is an object of a
	// reconciled kind that the scenario made, and a fixture is any other that it made.
	children, roots, fixtures []target
	// variation names the one that is adding plans.
	variation string
	plans     []plan
}

// target is an object with the reference by which a step finds it.
type target struct {
	model.Item
	ref scenario.Ref
}

func (t target) String() string { return strings.TrimPrefix(t.ref.Namespace+"/"+t.ref.String(), "/") }

// variationPlans applies every variation at each checkpoint whose state is new.
func (s *survey) variationPlans() []plan {
	var all []plan
	var previous *checkpoint
	for _, act := range s.checkpoints() {
		c := &checkpoint{survey: s, act: act, previous: previous}
		if previous == nil || !slices.EqualFunc(previous.items(), c.items(), func(a, b model.Item) bool { return a.Object == b.Object }) {
			c.findTargets()
			for _, v := range variations {
				c.variation = v.name
				v.plans(c)
			}
		}
		all, previous = append(all, c.plans...), c
	}
	// A variation that needs only one object of each kind gives all their plans the same name.
	named := map[string]bool{}
	return slices.DeleteFunc(all, func(p plan) bool {
		repeated := named[p.name]
		named[p.name] = true
		return repeated
	})
}

func (c *checkpoint) findTargets() {
	// Of the objects that share a generated name, a step can name only the oldest.
	named := map[scenario.Ref]bool{}
	for _, item := range c.items() {
		ref, found := c.ref(item.Object)
		if !found || named[ref] {
			continue
		}
		named[ref] = true
		switch _, scripted := c.manifestOf(item.Key); {
		case item.Made || item.MustRepair:
			c.children = append(c.children, target{item, ref})
		case isRoot(item):
			c.roots = append(c.roots, target{item, ref})
		case scripted && !containsOthers(item.Key):
			c.fixtures = append(c.fixtures, target{item, ref})
		}
	}
}

func isRoot(item model.Item) bool { return item.Given && item.Reconciled }

// items returns the objects at a checkpoint, which may be nil.
func (c *checkpoint) items() []model.Item {
	if c == nil {
		return nil
	}
	return c.inventory[c.act]
}

func (c *checkpoint) has(key kube.Key) bool {
	return slices.ContainsFunc(c.items(), func(item model.Item) bool { return item.Key == key })
}

// firstNew returns the first object that passes a test, unless the previous checkpoint had one too.
func (c *checkpoint) firstNew(test func(model.Item) bool) (item model.Item, found bool) {
	if at := slices.IndexFunc(c.items(), test); at >= 0 && !slices.ContainsFunc(c.previous.items(), test) {
		return c.items()[at], true
	}
	return item, false
}

// add makes a plan that cuts the scenario here and ends it with other steps. The result is valid until
// the next call.
func (c *checkpoint) add(subject string, ending ...scenario.Step) *plan {
	c.plans = append(c.plans, plan{
		name: strings.TrimSpace(c.variation+" "+subject) + " " + c.when("after", c.act), sort: c.variation, step: c.stepNumber(c.act),
		base: c.scenario, keep: endOfAct(c.scenario.Steps, c.act), ending: ending,
	})
	return &c.plans[len(c.plans)-1]
}

// addMissedEvent makes a plan for a change that should trigger a reconcile. The controller is left
// alone for a long time and then forced to reconcile: what it does only then, it had missed.
func (c *checkpoint) addMissedEvent(subject string, change scenario.Step) *plan {
	change.NoSettle = true
	added := c.add(subject, change, scenario.Step{Verb: verbs.Wait{For: c.longWait}})
	added.probes = true
	return added
}

func (c *checkpoint) probesAreCheap() bool { return c.history.Clock != history.Real }

// containsOthers reports whether deleting an object also deletes objects that the scenario needs.
func containsOthers(key kube.Key) bool {
	return key.Group == "" && key.Kind == "Namespace" || key.Kind == "CustomResourceDefinition"
}

var (
	stopStep    = scenario.Step{Verb: verbs.Stop{}}
	startStep   = scenario.Step{Verb: verbs.Start{}}
	restartStep = scenario.Step{Verb: verbs.Restart{}}
)

func applyStep(manifest scenario.Manifest) scenario.Step {
	return scenario.Step{Verb: verbs.Apply{Manifests: []scenario.Manifest{manifest}}}
}

func patchStep(ref scenario.Ref, subresource string, body map[string]any) scenario.Step {
	return scenario.Step{Verb: verbs.Patch{Selection: verbs.Selection{Object: ref}, Type: types.MergePatchType, Body: body, Subresource: subresource}}
}

func deletion(ref scenario.Ref, cascade metav1.DeletionPropagation) scenario.Step {
	return scenario.Step{Verb: verbs.Delete{Selection: verbs.Selection{Object: ref}, Cascade: cascade}}
}

// manifestOf returns the scenario's latest manifest of an object, up to this checkpoint.
func (c *checkpoint) manifestOf(key kube.Key) (latest scenario.Manifest, found bool) {
	manifests := slices.Clone(c.scenario.Given)
	for _, step := range c.scenario.Steps[:c.act+1] {
		if step.Rejected == nil {
			if apply, applies := step.Verb.(verbs.Apply); applies {
				manifests = append(manifests, apply.Manifests...)
			}
		}
	}
	for _, manifest := range slices.Backward(manifests) {
		if c.describes(manifest, key) {
			return manifest, true
		}
	}
	return latest, false
}

// describes reports whether a manifest of the scenario is that of an object of the run.
func (s *survey) describes(manifest scenario.Manifest, key kube.Key) bool {
	return manifest.Describes(s.history.Namespace, key)
}
