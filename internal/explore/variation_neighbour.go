package explore

import (
	"cmp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// otherNamespace holds a neighbour that has the root's own name.
const otherNamespace = namespaceVariable + "-2"

// addNeighbour lets a second root come and go beside each main one: under another name, and in another namespace.
// Then the second outlives the first, which shows whether the first was in its way.
func addNeighbour(c *checkpoint) {
	for _, root := range c.mainRoots() {
		second := c.renamed(root, root.Key.Name+"-2")
		apply, remove := applyStep(second), deletion(refTo(root, second), "")
		c.addIsolated(root.String(), restartStep, apply, restartStep, remove, apply, deletion(root.ref, ""), restartStep)
		if steps, copied := c.copyToOtherNamespace(root); len(steps) > 0 {
			c.addIsolated(root.String()+" in another namespace", slices.Concat([]scenario.Step{restartStep}, steps, []scenario.Step{restartStep, deletion(copied, "")})...)
		}
	}
}

// deleteNamespace deletes the namespace of a copy of each main root. The scenario's own may hold the controller.
func deleteNamespace(c *checkpoint) {
	for _, root := range c.mainRoots() {
		if steps, _ := c.copyToOtherNamespace(root); len(steps) > 0 {
			c.addIsolated(root.String(), append(steps, deletion(scenario.Ref{Kind: "namespace", Name: otherNamespace}, ""))...)
		}
	}
}

func (c *checkpoint) addIsolated(subject string, steps ...scenario.Step) *plan {
	added := c.add(subject, c.afterTimers(steps...)...)
	added.checks, added.tentative = []scenario.Check{scenario.CheckIsolated}, true
	return added
}

// copyOf returns the manifest of a root or a fixture, with the content that it has now.
func (c *checkpoint) copyOf(t target) scenario.Manifest {
	manifest, _ := c.manifestOf(t.Key)
	object := manifest.Object.DeepCopy()
	if spec := c.asWritten(t.Object, manifest)["spec"]; spec != nil && t.Reconciled && t.Object.GetAPIVersion() == object.GetAPIVersion() {
		object.Object["spec"] = spec
	}
	return scenario.Manifest{At: manifest.At, Object: object, OwnedBy: manifest.OwnedBy}
}

// renamed returns a copy of a root under another name. Where its spec names one of its children, that changes too,
// since two roots that ask for one child are the user's mistake.
func (c *checkpoint) renamed(root target, name string) scenario.Manifest {
	manifest := c.copyOf(root)
	suffix := name[len(name)-2:]
	if spec := manifest.Object.Object["spec"]; spec != nil {
		manifest.Object.Object["spec"] = mapTexts(spec, func(text string) string {
			if slices.ContainsFunc(c.children, func(child target) bool { return child.Key.Name == text }) {
				return text + suffix
			}
			return text
		})
	}
	manifest.Object.SetName(name)
	return manifest
}

func refTo(root target, manifest scenario.Manifest) scenario.Ref {
	return scenario.Ref{Kind: root.ref.Kind, Name: manifest.Object.GetName(), Namespace: manifest.Object.GetNamespace()}
}

// copyToOtherNamespace returns the steps that make a namespace with a root and the fixtures beside it, and the
// root's reference there. It returns no steps for a root outside the scenario's namespace.
func (c *checkpoint) copyToOtherNamespace(root target) (steps []scenario.Step, copied scenario.Ref) {
	if root.Key.Namespace != c.history.Namespace {
		return nil, copied
	}
	namespace := &kube.Object{Object: map[string]any{"apiVersion": "v1", "kind": "Namespace", "metadata": map[string]any{"name": otherNamespace}}}
	manifests := []scenario.Manifest{{At: c.scenario.At, Object: namespace}}
	otherKinds := slices.DeleteFunc(slices.Clone(c.roots), func(other target) bool { return other.Key.GroupKind() == root.Key.GroupKind() })
	for _, t := range slices.Concat(c.fixtures, otherKinds, []target{root}) {
		if _, scripted := c.manifestOf(t.Key); !scripted || t.Key.Namespace != root.Key.Namespace {
			continue
		}
		manifest := c.copyOf(t)
		manifest.Object.Object, _ = mapTexts(manifest.Object.Object, func(text string) string {
			return strings.ReplaceAll(text, namespaceVariable, otherNamespace)
		}).(map[string]any)
		manifest.Object.SetNamespace(otherNamespace)
		manifest.Object.SetOwnerReferences(nil)
		manifests = append(manifests, manifest)
	}
	last := len(manifests) - 1
	return []scenario.Step{
		{Name: "make another namespace with the same fixtures", Verb: verbs.Apply{Manifests: manifests[:last:last]}},
		{Name: "apply " + root.ref.String() + " there", Verb: verbs.Apply{Manifests: manifests[last:]}},
	}, scenario.Ref{Kind: root.ref.Kind, Name: cmp.Or(root.ref.Name, root.Key.Name), Namespace: otherNamespace}
}
