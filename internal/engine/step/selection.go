package step

import (
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/kube"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/yamlfile"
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
