package scenario_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// heading takes four lines.
const heading = "apiVersion: rehearse/v1\nkind: Scenario\nname: test\ncontroller: foo\n"

const configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"

var meaning = cmp.Options{cmpopts.IgnoreTypes(scenario.Position{}, &yamlfile.Node{}), cmpopts.EquateEmpty()}

func parse(t *testing.T, text string) []*scenario.Scenario {
	t.Helper()
	scenarios, err := scenario.Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, text)
	}
	return scenarios
}

func writeFiles(t *testing.T, files map[string]string) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func manifest(metadata map[string]any, owner *scenario.Ref) []scenario.Manifest {
	return []scenario.Manifest{{Object: &kube.Object{Object: map[string]any{"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}}, OwnedBy: owner}}
}

func TestEverySpellingOfAStep(t *testing.T) {
	web, elsewhere := scenario.Ref{Kind: "foo", Name: "web"}, scenario.Ref{Kind: "foo", Name: "web", Namespace: "other"}
	for _, c := range []struct {
		want      scenario.Step
		says      string
		spellings []string
	}{
		{scenario.Step{Verb: step.Apply{Manifests: manifest(map[string]any{"name": "c"}, &web)}, NoSettle: true, Rejected: &scenario.Rejection{Reason: "Invalid"}}, "apply configmap/c", []string{
			"{apply: " + configMap + ", ownedBy: foo/web, settle: false, rejected: {reason: Invalid}}",
			"{apply: [" + configMap + "], ownedBy: foo/web, settle: no, rejected: Invalid}",
			"{apply: {objects: " + configMap + ", ownedBy: foo/web, settle: false, rejected: Invalid}}",
			"apply: {apiVersion: v1, kind: ConfigMap, metadata: {name: c}, ownedBy: foo/web, settle: false, rejected: Invalid}",
		}},
		{scenario.Step{Verb: step.Apply{Manifests: manifest(map[string]any{"name": "c", "namespace": "other"}, nil)}, Rejected: &scenario.Rejection{}}, "apply configmap/c", []string{
			"{apply: " + configMap + ", namespace: other, rejected: true}",
			"{apply: {apiVersion: v1, kind: List, items: [" + configMap + "]}, namespace: other, rejected: {}}",
		}},
		{scenario.Step{Name: "n", Verb: step.Patch{Selection: step.Selection{Object: elsewhere}, Type: types.MergePatchType, Body: map[string]any{"a": nil}, Subresource: "status"}}, "patch foo/web status", []string{
			"{name: n, patch: {object: foo/web, namespace: other, subresource: status, merge: {a: null}}}",
			"{patch: {name: n, object: foo/web, merge: {a: }}, namespace: other, subresource: status}",
		}},
		{scenario.Step{Verb: step.Patch{Selection: step.Selection{Object: web}, Type: types.JSONPatchType, Body: []any{map[string]any{"op": "add", "path": "/a", "value": int64(1)}}}}, "patch foo/web", []string{
			"patch: {object: foo/web, json: [{op: add, path: /a, value: 1}]}",
			"patch: {object: foo/web, json: {op: add, path: /a, value: 1.0}}",
		}},
		{scenario.Step{Verb: step.Delete{Selection: step.Selection{Object: web}, Cascade: metav1.DeletePropagationOrphan}}, "delete foo/web (orphan)", []string{
			"delete: {object: foo/web, cascade: orphan}", "{delete: foo/web, cascade: Orphan}",
		}},
		{scenario.Step{Verb: step.Expect{Selection: step.Selection{Object: web}, Unowned: true, CEL: []string{"self.a"}}, Within: new(time.Duration(0)), Holds: 36 * time.Hour}, "expect foo/web", []string{
			"expect: {object: foo/web, ownedBy: none, cel: self.a, within: 0, holds: 36h}",
			"{expect: {object: foo/web, cel: [self.a]}, ownedBy: none, within: 0s, holds: 1d 12h}",
		}},
		{scenario.Step{Verb: step.Expect{Selection: step.Selection{Object: scenario.Ref{Kind: "pods"}, Labels: map[string]string{"v": "1.10"}}, Count: new(0)}}, "expect pods v=1.10", []string{
			"expect: {kind: pods, labels: {v: 1.10}, count: 0}",
		}},
		{scenario.Step{Verb: step.ExpectGone{Object: elsewhere}}, "expectGone foo/web", []string{
			"{expectGone: foo/web, namespace: other}", "expectGone: {object: foo/web, namespace: other}",
		}},
		{scenario.Step{Verb: step.ExpectEvent{Object: &web, Type: "Warning", Reason: "R", Message: "m", Count: new(2)}}, "expectEvent Warning R on foo/web", []string{
			"expectEvent: {object: foo/web, type: Warning, reason: R, message: m, count: 2}",
		}},
		{scenario.Step{Verb: step.ExpectCalls{Mock: "m", Route: "r", Match: map[string]any{"a": true}}}, "expectCalls m r", []string{
			"expectCalls: {mock: m, route: r, match: {a: true}}",
		}},
		{scenario.Step{Verb: step.ExpectMail{Mail: mock.Mail{To: []string{"a@b"}, From: "f", Subject: "s", Text: "t"}}}, "expectMail", []string{
			"expectMail: {to: a@b, from: f, subject: s, text: t}", "expectMail: {to: [a@b], from: f, subject: s, text: t}",
		}},
		{scenario.Step{Verb: step.Capture{As: "id", Object: web, Path: "status.id"}}, "capture id from foo/web", []string{
			"capture: {as: id, object: foo/web, path: status.id}",
		}},
		{scenario.Step{Name: "n", Verb: step.Mock{Name: "m", Route: "r", Replies: []scenario.Reply{{Status: 503, Break: scenario.BreakCut}}}}, "mock m r", []string{
			"{name: n, mock: {name: m, route: r, status: 503, break: cut}}",
			"{name: n, mock: {name: m, route: r, reply: {status: 503, break: cut}}}",
			"{name: n, mock: {name: m, route: r, status: 503, replies: [{break: cut}]}}",
		}},
		{scenario.Step{Verb: step.Wait{For: 90 * time.Minute}}, "wait 1h30m", []string{"wait: 90m", "wait: {for: 1.5h}"}},
		{scenario.Step{Verb: step.Restart{Lifecycle: step.Lifecycle{}}}, "restart", []string{"restart: {}", "restart:", "restart", "restart: true"}},
		{scenario.Step{Verb: step.Stop{Lifecycle: step.Lifecycle{Controller: "foo"}}}, "stop foo", []string{"stop: foo", "stop: {controller: foo}"}},
		{scenario.Step{Verb: step.Start{Lifecycle: step.Lifecycle{}}, NoSettle: true}, "start", []string{"start: {settle: false}", "{start: , settle: false}"}},
		{scenario.Step{Verb: step.Restore{}}, "restore", []string{"restore: {}", "restore:", "restore"}},
		{scenario.Step{Verb: step.Fault{Fault: scenario.Fault{When: scenario.Trigger{Verb: "create", Kind: "Deployment", Nth: 2}, Do: scenario.FaultError, Code: 429, Times: 3}}},
			"fault error 429 (3 times) at create Deployment #2", []string{
				"fault: {when: {verb: create, kind: Deployment, nth: 2}, do: error, code: 429, times: 3}",
			}},
	} {
		for _, spelling := range c.spellings {
			got := parse(t, heading+"steps:\n- "+spelling)[0].Steps[0]
			if diff := cmp.Diff(c.want, got, meaning); diff != "" || got.String() != c.says {
				t.Errorf("%s says %q\n%s", spelling, got, diff)
			}
		}
	}
}

func TestCases(t *testing.T) {
	writeFiles(t, map[string]string{
		"c.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: c-${N}\n",
		"s.yaml": heading + `cases: [{N: 1, V: 1.10, M: {a: b}}, {N: 3, V: x, M: {}}]
given: c.yaml
steps:
- expect:
    kind: pods
    count: ${N}
    match: {replicas: "${N}", text: "${string:N}", image: "app:${V}", labels: "${M}", script: "$${N} ${NAMESPACE}"}
`})
	scenarios, err := scenario.Load("s.yaml")
	if err != nil || len(scenarios) != 2 {
		t.Fatal(scenarios, err)
	}
	first := scenarios[0]
	want := step.Expect{Selection: step.Selection{Object: scenario.Ref{Kind: "pods"}}, Count: new(1), Match: map[string]any{
		"replicas": int64(1), "text": "1", "image": "app:1.10", "labels": map[string]any{"a": "b"}, "script": "$${N} ${NAMESPACE}",
	}}
	if diff := cmp.Diff(want, first.Steps[0].Verb, meaning); diff != "" {
		t.Error(diff)
	}
	if first.Name != `test [N=1, V=1.10, M={"a":"b"}]` || scenarios[1].Given[0].Object.GetName() != "c-3" {
		t.Errorf("got %q and %v", first.Name, scenarios[1].Given[0])
	}
	named := parse(t, strings.Replace(heading, "name: test", "name: size ${N}", 1)+"cases: [{N: 1}, {N: 2}]\nsteps: [restart]")
	if named[0].Name != "size 1" || named[1].Name != "size 2" {
		t.Errorf("got %q and %q", named[0].Name, named[1].Name)
	}
}

func TestAVariableGivesTextWhereOnlyTextCanStand(t *testing.T) {
	const object = `{apiVersion: v1, kind: K, metadata: {name: TEXT, labels: {a/b: TEXT}}, data: {a: TEXT},
  spec: {data: {a: SAME}, args: [TEXT], env: [{value: TEXT}], value: SAME}}`
	steps := "steps:\n- capture: {as: c, object: a/b, path: p}\n- apply: " + object + "\n- expectCalls: {mock: m, match: {data: {a: SAME}}}\n"
	with := func(text, same string) string { return strings.NewReplacer("TEXT", text, "SAME", same).Replace(steps) }
	for written, want := range map[string]string{
		"cases: [{N: 1}]\n" + with(`"${N}"`, `"${N}"`): with(`"1"`, `1`),
		with(`"${c}"`, `"${c}"`):                       with(`"${string:c}"`, `"${c}"`),
	} {
		if diff := cmp.Diff(parse(t, heading+want)[0].Steps, parse(t, heading+written)[0].Steps, meaning); diff != "" {
			t.Error(diff)
		}
	}
}

func TestExpand(t *testing.T) {
	values := map[string]any{"NAMESPACE": "run-1", "n": int64(2), "id": "${CALL}", "uid:foo/web": "u"}
	lookup := func(name string) (any, bool, error) { value, known := values[name]; return value, known, nil }
	const captures = "steps:\n- capture: {as: n, object: a/b, path: p}\n- capture: {as: id, object: a/b, path: p}\n- "
	for written, want := range map[string]string{
		`expect: {kind: pods, namespace: "${NAMESPACE}", count: "${n}", match: {a: "${n}", b: "${uid:foo/web} ${HOME}"}, cel: "self.a == ${n}"}`: `expect: {kind: pods, namespace: run-1, count: 2, match: {a: 2, b: "u ${HOME}"}, cel: "self.a == 2"}`,
		`{apply: {apiVersion: v1, kind: K, metadata: {name: "c${n}"}, data: {s: "$${x} ${n}"}}, ownedBy: "foo/${n}"}`:                            `{apply: {apiVersion: v1, kind: K, metadata: {name: c2}, data: {s: "${x} 2"}}, ownedBy: foo/2}`,
		`mock: {name: m, route: r, json: {a: "${id}", b: "${CALL} $${x} ${n}"}}`:                                                                 `mock: {name: m, route: r, json: {a: "$${CALL}", b: "${CALL} $${x} 2"}}`,
	} {
		read, untouched := parse(t, heading+captures+written)[0].Steps[2], parse(t, heading+captures+written)[0].Steps[2]
		got, err := read.Expand(lookup)
		if diff := cmp.Diff(parse(t, heading+captures+want)[0].Steps[2], got, meaning); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", written, err, diff)
		}
		if diff := cmp.Diff(untouched, read, meaning); diff != "" {
			t.Errorf("Expand changed its step:\n%s", diff)
		}
	}
	values["n"] = ""
	for written, want := range map[string]string{`expectMail: {count: "${n}"}`: "whole number", `expect: "foo/${n}"`: "is empty"} {
		if _, err := parse(t, heading+captures+written)[0].Steps[2].Expand(lookup); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want an error with %q", written, err, want)
		}
	}
}

func TestWhichFilesAreScenarios(t *testing.T) {
	named := func(name string) string { return strings.Replace(heading, "test", name, 1) + "steps: [restart]\n" }
	writeFiles(t, map[string]string{
		"my stories/b.yml":         named("b") + "---\n" + configMap + "\n---\n" + named("c"),
		"my stories/a.JSON":        `{"apiVersion":"rehearse/v1","kind":"Scenario","name":"a","controller":"foo","steps":[{"restart":{}}]}`,
		"my stories/deep/d.yaml":   named("d"),
		"my stories/.git/e.yaml":   named("hidden"),
		"my stories/rehearse.yaml": "apiVersion: rehearse/v1\nkind: Project\n",
		"my stories/object.yaml":   configMap,
		"my stories/other.yaml":    "apiVersion: chaos.example.com/v1\nkind: Scenario\nmetadata: {name: x}\n",
		"my stories/helm.yaml":     "{{- if .Values.x }}\n\tkind: [",
		"my stories/build.yaml":    "steps:\n- name: go\n",
		"empty/notes.txt":          "",
		"blank.yaml":               "# nothing\n",
	})
	if err := os.Symlink("..", "my stories/deep/loop"); err != nil {
		t.Fatal(err)
	}
	scenarios, err := scenario.Load("my stories", "my stories/b.yml", "my stories/rehearse.yaml", "my stories/object.yaml")
	var names []string
	for _, s := range scenarios {
		names = append(names, s.Name)
	}
	if got := strings.Join(names, " "); got != "a b c d" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for path, want := range map[string]string{
		"empty": "empty: no scenarios here", "blank.yaml": "no scenarios here", "my stories/object.yaml": "no scenarios here",
		"my stoires/b.yml": `file does not exist; did you mean "my stories/b.yml"?`,
	} {
		if _, err := scenario.Load(path); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", path, err, want)
		}
	}
	if _, err := scenario.Load("my stories", "empty"); err == nil {
		t.Error("a folder with no scenarios passed beside one that has some")
	}
}

func TestManifestsFromKubectlLoseTheirServerFields(t *testing.T) {
	writeFiles(t, map[string]string{
		"s/s.yaml":                    heading + "steps:\n- apply: [..\\objects]\n",
		"objects/kustomization.yaml":  "resources: [list.yaml]\n",
		"objects/not a manifest.json": `{"a": 1}`,
		"objects/list.yaml": `apiVersion: v1
kind: List
metadata: {resourceVersion: ""}
items:
- apiVersion: v1
  kind: ConfigMap
  immutable: yes
  metadata:
    annotations: {kubectl.kubernetes.io/last-applied-configuration: "{}"}
    creationTimestamp: 2026-01-01T00:00:00Z
    managedFields: [{manager: kubectl}]
    name: c
    namespace: default
    resourceVersion: "7"
    uid: abc
    ownerReferences: [{apiVersion: example.com/v1, kind: Foo, name: web, uid: def}]
- {apiVersion: example.com/v1, kind: Foo, metadata: {name: web, uid: def}}
`})
	scenarios, err := scenario.Load("s")
	if err != nil {
		t.Fatal(err)
	}
	want := manifest(map[string]any{"name": "c", "ownerReferences": []any{
		map[string]any{"apiVersion": "example.com/v1", "kind": "Foo", "name": "web", "uid": "${uid:Foo.example.com/web}"},
	}}, nil)
	want[0].Object.Object["immutable"] = true
	// The owner comes first, so that its UID is known.
	if got := scenarios[0].Steps[0].Verb.(step.Apply).Manifests[1:]; !cmp.Equal(want, got, meaning) || got[0].At.String() != "objects/list.yaml:5:3" {
		t.Error(got[0].At, cmp.Diff(want, got, meaning))
	}
}
