package step

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Selection is one object, or with no Object.Name every object of Object.Kind that has Labels.
type Selection struct {
	Object scenario.Ref
	Labels map[string]string
}

type selecting struct {
	Object string            `yaml:"object,short" doc:"KIND/NAME, as kubectl names it."`
	Kind   string            `yaml:"kind" doc:"In place of object: every object of this kind."`
	Labels map[string]string `yaml:"labels" doc:"Only the objects of the kind that have these labels."`
	namespaced
}

func (f selecting) selection(key string, step *scenario.Step, r *scenario.Reader) Selection {
	selection := Selection{Labels: f.Labels}
	switch source := step.Source; {
	case (source.Get("object") == nil) == (source.Get("kind") == nil):
		r.AddFollowing(source.At, "%s needs either object, as KIND/NAME, or kind", key)
	case source.Get("object") != nil:
		selection.Object = target{f.Object, f.namespaced}.ref(step, r)
		if f.Object == "" && source.Get("object").Kind == yamlfile.Scalar {
			r.Add(step.Locate("object"), "object is empty")
		}
		for _, key := range [...]string{"labels", "count"} {
			if source.Get(key) != nil {
				r.Add(step.Locate(key), "%s goes with kind, which selects several objects, and not with object", key)
			}
		}
	case source.TextOf("name") != "":
		r.Add(step.Locate("name"), "name is unclear here: write \"object: %s/%s\" for one object, or put the step's name beside %s", f.Kind, source.TextOf("name"), key)
	case f.Kind == "" || strings.Contains(f.Kind, "/"):
		r.Add(step.Locate("kind"), "kind takes a kind alone, such as pods; KIND/NAME goes in object")
	default:
		selection.Object = scenario.Ref{At: source.Get("kind").At, Kind: f.Kind, Namespace: f.Namespace}
	}
	return selection
}

func (s Selection) String() string {
	if s.Object.Name != "" {
		return s.Object.String()
	}
	return words(s.Object.Kind, labels.Set(s.Labels).String())
}

func (s Selection) expand(e *scenario.Expander) Selection {
	return Selection{e.Ref(s.Object), e.Labels(s.Labels)}
}

func (s Selection) fields() scenario.Fields {
	if s.Object.Name != "" {
		return s.Object.Fields()
	}
	return scenario.Fields{}.Set("kind", s.Object.Kind).Set("namespace", s.Object.Namespace).Set("labels", s.Labels)
}

// writeSelection is selection for a write, which takes a kind only with labels.
func (f selecting) writeSelection(key string, step *scenario.Step, r *scenario.Reader) Selection {
	if step.Source.Get("object") == nil && f.Kind != "" && len(f.Labels) == 0 {
		r.AddFollowing(step.Locate("kind"), "kind needs labels, or %s would act on every object of the kind", key)
	}
	return f.selection(key, step, r)
}

// each writes to every selected object, once there is at least one.
func (s Selection) each(r *run.Run, write func(kube.Resource, *kube.Object) error) error {
	if s.Object.Name != "" {
		t, object, err := r.Objects.Need(s.Object)
		if err != nil {
			return err
		}
		return write(t.Resource, object)
	}
	t, err := r.Objects.Resolve(s.Object)
	if err != nil {
		return err
	}
	var objects []*kube.Object
	var none *run.Failure
	if _, err := r.Await(scenario.Step{}, func() (found bool, err error) {
		objects, none, err = s.list(r, t, nil)
		return none == nil, err
	}); err != nil {
		return err
	}
	if none != nil {
		return none
	}
	for _, listed := range objects {
		// An earlier write may have changed it, or made it go.
		object, err := r.Objects.Get(run.Target{Resource: t.Resource, Key: kube.KeyOf(listed)})
		if object != nil {
			err = write(t.Resource, object)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// list returns the objects of a selection by kind, which must be as many as count says.
func (s Selection) list(r *run.Run, t run.Target, count *int) ([]*kube.Object, *run.Failure, error) {
	objects, err := r.Objects.List(t, s.Labels)
	what := t.Resource.Plural
	if len(s.Labels) > 0 {
		what += " with " + labels.Set(s.Labels).String()
	}
	wrong := miscount(len(objects), count, what)
	if wrong != nil {
		wrong.Object = &t.Key
	}
	return objects, wrong, err
}
