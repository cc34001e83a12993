package explore

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/model"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/explore/edit"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// Specs is what the edits of roots are made from. With no CRDs there are none.
type Specs struct {
	CRDs   []*apiextensionsv1.CustomResourceDefinition
	Fields []project.Field
	// Samples and Scenarios suggest values.
	Samples   []*kube.Object
	Scenarios []*scenario.Scenario
}

// mainRoots returns the roots whose edits and neighbours are tried at this checkpoint: for each kind, the one with the
// most children, where it first has that many.
func (c *checkpoint) mainRoots() []target {
	return slices.DeleteFunc(slices.Clone(c.roots), func(root target) bool {
		_, scripted := c.manifestOf(root.Key)
		return !scripted || c.fullest()[root.Key.GroupKind().String()] != placeInRun{c.act, root.Key}
	})
}

type placeInRun struct {
	act int
	key kube.Key
}

// findFullest returns the places of mainRoots, by kind. They come before any fault or race of the scenario's own.
func (s *survey) findFullest() map[string]placeInRun {
	places, most := map[string]placeInRun{}, map[string]int{}
	cluster, acts := model.New(s.history), s.checkpoints()
	for _, at := range model.Checkpoints(s.history) {
		act := s.history.Entries[at].Step
		if s.hasFaultOrRace(act) {
			break
		}
		if slices.ContainsFunc(s.scenario.Steps[act+1:], scenario.Step.Upgrades) {
			continue
		}
		children := map[*model.Record]int{}
		for _, r := range cluster.Advance(at).Records {
			if root := cluster.RootOf(r); root != nil && r.Live && r.Creator != "" {
				children[root]++
			}
		}
		for _, root := range cluster.Records {
			kind := root.Key.GroupKind().String()
			if _, known := places[kind]; root.Live && cluster.IsRoot(root) && !model.Terminating(root.Object) && slices.Contains(acts, act) && (!known || children[root] > most[kind]) {
				places[kind], most[kind] = placeInRun{act, root.Key}, children[root]
			}
		}
	}
	return places
}

// editable describes an object to package edit. It is not found unless a CRD defines its kind.
func (c *checkpoint) editable(t target) (subject edit.Subject, crd *apiextensionsv1.CustomResourceDefinition, found bool) {
	kind, specs := t.Object.GroupVersionKind(), c.options.Specs
	manifest, _ := c.manifestOf(t.Key)
	subject = edit.Subject{Stored: c.asWritten(t.Object, manifest), Written: manifest.Object.Object}
	addSample := func(object *kube.Object) {
		if object.GroupVersionKind() == kind {
			subject.Samples = append(subject.Samples, object.Object)
		}
	}
	for _, s := range slices.Concat([]*scenario.Scenario{c.scenario}, specs.Scenarios) {
		eachWritten(s, kind.Kind, addSample, func(patch map[string]any) { subject.Samples = append(subject.Samples, patch) })
	}
	for _, sample := range specs.Samples {
		addSample(sample)
	}
	subject.Rules = slices.DeleteFunc(slices.Clone(specs.Fields), func(rule project.Field) bool { return rule.Kind != "" && !strings.EqualFold(rule.Kind, kind.Kind) })
	for _, defined := range specs.CRDs {
		for _, version := range defined.Spec.Versions {
			if defined.Spec.Group == kind.Group && defined.Spec.Names.Kind == kind.Kind && version.Name == kind.Version && version.Schema != nil {
				subject.Schema, crd = version.Schema.OpenAPIV3Schema, defined
			}
		}
	}
	return subject, crd, crd != nil
}

// eachWritten visits the objects that a scenario has the server accept, and its merge patches of one kind.
func eachWritten(s *scenario.Scenario, kind string, object func(*kube.Object), patch func(map[string]any)) {
	manifests := slices.Clone(s.Given)
	for _, step := range s.Steps {
		if step.Rejected != nil {
			continue
		}
		switch verb := step.Verb.(type) {
		case verbs.Apply:
			manifests = append(manifests, verb.Manifests...)
		case verbs.Patch:
			if body, merges := verb.Body.(map[string]any); merges && strings.EqualFold(strings.Split(verb.Object.Kind, ".")[0], kind) {
				patch(body)
			}
		}
	}
	for _, manifest := range manifests {
		object(manifest.Object)
	}
}

// asWritten returns an object's content so that it holds in another run. Where its manifest has a variable it
// keeps that, since the value may be secret and a plan may be saved.
func (s *survey) asWritten(object *kube.Object, manifest scenario.Manifest) map[string]any {
	content, _ := withVariables(s.portableValue(model.Content(object)), manifest.Object.Object).(map[string]any)
	return content
}

func withVariables(stored, written any) any {
	switch written := written.(type) {
	case string:
		if strings.Contains(written, "${") {
			return written
		}
	case []any:
		items, _ := stored.([]any)
		for i := range items[:min(len(items), len(written))] {
			items[i] = withVariables(items[i], written[i])
		}
	case map[string]any:
		fields, _ := stored.(map[string]any)
		for name := range fields {
			fields[name] = withVariables(fields[name], written[name])
		}
	}
	return stored
}

// editStep sends a patch, under a name that a story tells.
func editStep(ref scenario.Ref, name string, patch edit.Patch) scenario.Step {
	return scenario.Step{Name: name, Verb: verbs.Patch{Selection: verbs.Selection{Object: ref}, Type: patch.Type, Body: patch.Body}}
}

// afterTimers lets the controller's timers fire before some steps, so that they are not taken for those steps' effects.
func (c *checkpoint) afterTimers(steps ...scenario.Step) []scenario.Step {
	if c.act < c.transient {
		return steps
	}
	return slices.Insert(steps, 0, scenario.Step{Verb: verbs.Wait{For: c.longWait}})
}

// hasFaultOrRace reports whether the state after a step may differ from run to run.
func (s *survey) hasFaultOrRace(act int) bool {
	return slices.ContainsFunc(s.scenario.Steps[:act+1], func(step scenario.Step) bool { return isFault(step) || step.NoSettle })
}

func named(name string, step scenario.Step) scenario.Step {
	step.Name = name
	return step
}
