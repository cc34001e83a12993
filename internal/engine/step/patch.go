package step

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/engine/run"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Patch changes part of each selected object.
type Patch struct {
	Selection
	Type        types.PatchType
	Body        any
	Subresource string
}

type patchFile struct {
	selecting
	Merge       map[string]any `yaml:"merge" doc:"A JSON merge patch. null removes a field."`
	JSON        []operation    `yaml:"json" doc:"The operations of a JSON patch."`
	Strategic   map[string]any `yaml:"strategic" doc:"A strategic merge patch, for built-in kinds."`
	Subresource string         `yaml:"subresource,beside" doc:"The subresource to patch, such as status."`
	writing
}

type operation struct {
	Source *yamlfile.Node
	Op     string `yaml:"op,required" enum:"add,remove,replace,move,copy,test" doc:"What to do."`
	Path   string `yaml:"path,required" doc:"Where, as a JSON pointer such as /spec/replicas."`
	From   string `yaml:"from" doc:"The source of a move or a copy."`
	Value  any    `yaml:"value" doc:"The value of an add, a replace or a test."`
}

func (f patchFile) read(step *scenario.Step, r *scenario.Reader) Patch {
	f.fill(step, r)
	patch, given := Patch{Selection: f.writeSelection("patch", step, r), Subresource: f.Subresource}, 0
	if step.Source.Get("merge") != nil {
		patch.Type, patch.Body, given = types.MergePatchType, f.Merge, given+1
	}
	if step.Source.Get("strategic") != nil {
		patch.Type, patch.Body, given = types.StrategicMergePatchType, f.Strategic, given+1
	}
	if step.Source.Get("json") != nil {
		operations := make([]any, len(f.JSON))
		for i, operation := range f.JSON {
			operations[i] = operation.data(r)
		}
		patch.Type, patch.Body, given = types.JSONPatchType, operations, given+1
	}
	if step.Source.Get("json").IsBlank() {
		r.Add(step.Locate("json"), "json has no operations")
	}
	if given != 1 {
		r.AddFollowing(step.Source.At, "patch needs exactly one of merge, json and strategic")
	}
	return patch
}

func (f operation) data(r *scenario.Reader) map[string]any {
	data := map[string]any{"op": f.Op, "path": f.Path}
	if f.Path != "" && !strings.HasPrefix(f.Path, "/") && !strings.HasPrefix(f.Path, "${") {
		r.Add(f.Source.Locate(f.Source.At, "path"), "path takes a JSON pointer; did you mean %q?", "/"+strings.ReplaceAll(f.Path, ".", "/"))
	}
	var needs string
	switch f.Op {
	case "add", "replace", "test":
		needs, data["value"] = "value", f.Value
	case "move", "copy":
		needs, data["from"] = "from", f.From
	}
	if needs != "" && f.Source.Get(needs) == nil {
		r.AddFollowing(f.Source.At, "op %s needs %q", f.Op, needs)
	}
	for _, key := range [...]string{"value", "from"} {
		if f.Op != "" && key != needs && f.Source.Get(key) != nil {
			r.Add(f.Source.Locate(f.Source.At, key), "op %s takes no %s, and would ignore it", f.Op, key)
		}
	}
	return data
}

func (Patch) Traits() scenario.Traits { return scenario.Traits{Acts: true} }
func (p Patch) Subject() string       { return words(p.String(), p.Subresource) }

// Written lets reports mask the values of Secrets.
func (p Patch) Written() []scenario.Manifest {
	return []scenario.Manifest{{Object: &kube.Object{Object: map[string]any{"kind": p.Object.Kind, "body": p.Body}}}}
}

func (p Patch) Expand(e *scenario.Expander) scenario.Verb {
	p.Selection, p.Subresource, p.Body = p.expand(e), e.Text(p.Subresource), e.Data(p.Body)
	return p
}

var patchKeys = map[types.PatchType]string{types.JSONPatchType: "json", types.StrategicMergePatchType: "strategic"}

func (p Patch) Marshal(scenario.Step) (any, scenario.Fields) {
	return p.fields().Set("subresource", p.Subresource).Always(cmp.Or(patchKeys[p.Type], "merge"), p.Body), nil
}

func (p Patch) Lint(l *lint.Linter, step scenario.Step) {
	if resource, known := l.Ref(step, &p.Object); known {
		l.Patch(step, resource, p.Subresource, p.Type, p.Body)
	}
}

// misses reports a JSON patch, meant to be rejected, with a path that the object lacks: that is Invalid too.
func (p Patch) misses(step scenario.Step, object *kube.Object, body []byte) error {
	if step.Rejected == nil || step.Rejected.Message != "" || p.Type != types.JSONPatchType || p.Subresource == "scale" {
		return nil
	}
	operations, _ := jsonpatch.DecodePatch(body) // Both were decoded from JSON.
	document, _ := object.MarshalJSON()
	if _, err := operations.Apply(document); errors.Is(err, jsonpatch.ErrMissing) || errors.Is(err, jsonpatch.ErrInvalidIndex) {
		return err
	}
	return nil
}

func (p Patch) Play(r *run.Run, step scenario.Step) error {
	body, err := json.Marshal(p.Body)
	if err != nil {
		return run.Mistake(err)
	}
	return p.each(r, func(resource kube.Resource, before *kube.Object) error {
		if err := p.misses(step, before, body); err != nil {
			r.Warn(run.Failf(new(kube.KeyOf(before)), "%s could not have been accepted, whatever its values: %v; if that is the point, give rejected a message", step, err))
		}
		after, err := r.Objects.Patch(resource, before, kube.Patch{Type: p.Type, Body: body, Subresource: p.Subresource})
		if err == nil {
			r.Objects.NoteWritten(before, after, p.Subresource, body)
		}
		return judgeWrite(step, kube.KeyOf(before), err)
	})
}
