package step

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Apply creates or updates objects.
type Apply struct{ Manifests []scenario.Manifest }

type applyFile struct {
	Objects *yamlfile.Node `yaml:"objects,required,short" shape:"objects" doc:"An object, the path of a manifest file or folder, or a list of these."`
	OwnedBy string         `yaml:"ownedBy,beside" doc:"KIND/NAME of the controlling owner to set."`
	namespaced
	writing
}

func (f applyFile) read(step *scenario.Step, r *scenario.Reader) Apply {
	f.fill(step, r)
	before := r.Added()
	manifests := r.Objects(f.Objects)
	if manifests == nil && r.Added() == before {
		r.AddFollowing(cmp.Or(f.Objects, step.Source).At, "apply has no objects")
	}
	owner := r.Ref(step.Source.Get("ownedBy"), "")
	for i, manifest := range manifests {
		if owner != nil && manifest.OwnedBy != nil {
			r.Add(step.Locate("ownedBy"), "ownedBy is set both beside apply and inside it")
		}
		manifests[i].OwnedBy = cmp.Or(manifest.OwnedBy, owner)
		switch own := manifest.Object.GetNamespace(); {
		case f.Namespace == "":
		case own == "":
			manifest.Object.SetNamespace(f.Namespace)
		case own != f.Namespace:
			r.Add(step.Locate("namespace"), "namespace %q differs from the object's own, %q", f.Namespace, own)
		}
	}
	return Apply{manifests}
}

func (a Apply) Traits() scenario.Traits { return scenario.Traits{Acts: true, Applies: a.Manifests} }

// Written lets reports mask the values of Secrets.
func (a Apply) Written() []scenario.Manifest { return a.Manifests }

func (a Apply) Subject() string {
	const shown = 3
	var names []string
	for _, manifest := range a.Manifests[:min(len(a.Manifests), shown)] {
		names = append(names, manifest.String())
	}
	if len(a.Manifests) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names, ", "), len(a.Manifests)-shown)
	}
	return strings.Join(names, ", ")
}

func (a Apply) Expand(e *scenario.Expander) scenario.Verb {
	return Apply{scenario.Each(a.Manifests, e.Manifest)}
}

func (a Apply) Marshal(scenario.Step) (any, scenario.Fields) {
	var objects []any
	for _, manifest := range a.Manifests {
		objects = append(objects, manifest.Fields(len(a.Manifests) > 1))
	}
	var beside scenario.Fields
	first := a.Manifests[0]
	if len(objects) == 1 && first.OwnedBy != nil {
		beside = beside.Set("ownedBy", first.OwnedBy.String())
	}
	if slices.ContainsFunc(scenario.InsideApply, func(key string) bool { return first.Object.Object[key] != nil }) {
		return objects, beside // In a list, these are the object's fields and not the step's.
	}
	return scenario.OneOrList(objects), beside
}

func (a Apply) Lint(l *lint.Linter, step scenario.Step) {
	for _, manifest := range a.Manifests {
		l.Applied(manifest, step.Rejected)
	}
}

func (a Apply) Play(r *run.Run, step scenario.Step) error {
	for _, manifest := range a.Manifests {
		_, err := r.Objects.Apply(manifest, r.World.Namespace())
		if err := judgeWrite(step, kube.KeyOf(manifest.Object), err); err != nil {
			return err
		}
	}
	return nil
}
