package edit_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/yaml"

	"github.com/rehearse/rehearse/internal/explore/edit"
	"github.com/rehearse/rehearse/internal/format/project"
)

func parse[T any](t *testing.T, text string) (value T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte("---\n"+text), &value); err != nil {
		t.Fatal(err)
	}
	return value
}

// subject has a spec with these properties and this value.
func subject(t *testing.T, properties, spec string) edit.Subject {
	t.Helper()
	object := parse[map[string]any](t, "{spec: "+spec+"}")
	schema := parse[apiextensionsv1.JSONSchemaProps](t, "{type: object, properties: {spec: {type: object, properties: {"+properties+"}}}}")
	return edit.Subject{Stored: object, Written: object, Schema: &schema}
}

func names(s edit.Subject) (all []string) {
	edits, _ := edit.All(s)
	for _, e := range edits {
		all = append(all, strings.ReplaceAll(e.Name, "spec.", ""))
	}
	return all
}

const (
	text       = "{type: string}"
	quantity   = `{x-kubernetes-int-or-string: true, pattern: "[KMGTPE]i"}`
	quantities = "{type: object, additionalProperties: " + quantity + "}"
)

var shapes = map[string]struct{ properties, spec, want string }{
	"an enum":    {"tier: {type: string, enum: [a, b, c]}", "{tier: b}", `set tier to "a"; set tier to "c"; unset tier`},
	"a boolean":  {"fast: {type: boolean}", "{}", "set fast to true; set fast to false"},
	"a default":  {"fast: {type: boolean, default: true}", "{fast: true}", "set fast to false"},
	"bounds":     {"size: {type: integer, minimum: 1, maximum: 5}", "{size: 1}", "set size to 2; unset size; set size to 5"},
	"high bound": {"size: {type: integer, maximum: 5000, multipleOf: 2}", "{size: 4}", "set size to 6; unset size; set size to 2; set size to 0"},
	"a quantity": {"disk: " + quantity, "{disk: 1Gi}", `set disk to "2Gi"; unset disk; set disk to "512Mi"`},
	"an image":   {"image: " + text, `{image: "host:5000/db:15.4-alpine"}`, `set image to "host:5000/db:15.5-alpine"; unset image`},
	"no tag":     {"image: " + text, "{image: db}", `set image to "db-edited"; unset image`},
	"a duration": {"every: " + text, "{every: 1m}", `set every to "120s"; unset every`},
	"a map": {"labels: {type: object, additionalProperties: " + text + "}", "{labels: {a: b}}",
		`set labels.a to "b-edited"; set labels.edited to "edited"; unset labels; unset labels.a`},
	"a list": {"args: {type: array, items: " + text + "}", "{args: [a, b]}",
		`add "b-edited" to args; remove the last item of args; set args[0] to "a-edited"; set args[1] to "b-edited"; unset args`},
	"a required parent": {"tls: {type: object, required: [secret], properties: {secret: " + text + ", strict: {type: boolean}}}", "{}",
		`set tls.secret to "edited"; set tls.strict to true; set tls.strict to false`},
	"resources": {"resources: {type: object, properties: {limits: " + quantities + ", requests: " + quantities + "}}", "{}",
		`set resources to {"requests":{"cpu":"100m","memory":"128Mi"}}; set resources.limits.cpu to "500m"; set resources.requests.cpu to "500m"`},
	"no schema": {"config: {type: object, x-kubernetes-preserve-unknown-fields: true}", "{config: {a/b: true}}", "set config.a/b to false; unset config; unset config.a/b"},
	"a named item": {"groups: {type: array, items: {type: object, required: [groupName], properties: {groupName: " + text + "}}}", "{groups: [{groupName: a}]}",
		`add {"groupName":"a-edited"} to groups; set groups[0].groupName to "a-edited"; unset groups`},
}

func TestEditsFollowTheSchema(t *testing.T) {
	for name, c := range shapes {
		if got := strings.Join(names(subject(t, c.properties, c.spec)), "; "); got != c.want {
			t.Errorf("%s:\n got %s\nwant %s", name, got, c.want)
		}
	}
}

func TestEveryPatchDoesItsEditAndIsUndone(t *testing.T) {
	encode := func(value any) []byte {
		text, err := json.Marshal(value)
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	apply := func(document []byte, patch edit.Patch) (patched []byte) {
		operations, err := jsonpatch.DecodePatch(encode(patch.Body))
		if patch.Type == types.MergePatchType {
			patched, err = jsonpatch.MergePatch(document, encode(patch.Body))
		} else if err == nil {
			patched, err = operations.Apply(document)
		}
		if err != nil {
			t.Fatal(patch, err)
		}
		return patched
	}
	for _, c := range shapes {
		s := subject(t, c.properties, c.spec)
		edits, _ := edit.All(s)
		for _, e := range edits {
			before := encode(s.Stored)
			after := apply(before, e.Do)
			if jsonpatch.Equal(before, after) || !jsonpatch.Equal(after, encode(e.Result())) || !jsonpatch.Equal(apply(after, e.Undo), before) {
				t.Errorf("%s turns %s into %s, and back into %s", e.Name, before, after, apply(after, e.Undo))
			}
		}
	}
}

func TestTheUsersValuesComeFirst(t *testing.T) {
	s := subject(t, "a: "+text+", b: "+text+", c: "+text+", d: "+text+", e: {type: object, properties: {f: "+text+", g: "+text+"}}", "{c: old, e: {g: kept}}")
	s.Samples = []map[string]any{parse[map[string]any](t, `{spec: {b: sample, c: new, a: "${SECRET}"}}`)}
	s.Rules = []project.Field{{Path: "spec.d", Values: []any{"given"}}, {Path: "spec.e.g", Skip: true}}
	want := []string{`set d to "given"`, `set c to "new"`, "unset c", `set b to "sample"`, `set a to "edited"`, `set e.f to "edited"`}
	if got := names(s); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSetFieldsLeadInALargeSchema(t *testing.T) {
	var properties []string
	for i := range 3000 {
		properties = append(properties, fmt.Sprintf("f%04d: {type: boolean}", i))
	}
	edits, fields := edit.All(subject(t, strings.Join(properties, ", "), "{f2999: true}"))
	if fields != 3000 || edits[0].Field != "spec.f2999" {
		t.Errorf("of %d fields, the first is %s", fields, edits[0].Field)
	}
}
