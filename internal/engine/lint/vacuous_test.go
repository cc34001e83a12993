package lint_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/app/gostep"
	"github.com/rehearse/rehearse/internal/backend/apiserver"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

func TestStepsThatCouldNotFail(t *testing.T) {
	operators := builtIn(t)
	const waive = "wait: 1s\nallow:\n- {check: settles, because: why, kind: "
	for steps, want := range map[string]string{
		"expectGone: deploy/we_b":                     `no Deployment can be named "we_b"`,
		"expectGone: 'foo/web '":                      `did you mean "web"?`,
		"expectGone: service/a.b":                     `no Service can be named`,
		"expectGone: pod/Web-*":                       `no Pod can be named`,
		"expectGone: pod/${NAMESPACE}_a":              `no Pod can be named`,
		"expectGone: role/a%b":                        `no Role can be named`,
		"expectEvent: {object: foo/web-, count: 0}":   `no Foo can be named`,
		"expectGone: clusterrole/system:Web_1":        ``,
		"expectGone: configmap/a.b-${NAMESPACE}":      ``,
		"expectGone: pod/*":                           ``,
		"expectGone: pod/" + strings.Repeat("a", 254): `no Pod can be named`,
		"apply: {apiVersion: v1, kind: Secret, metadata: {name: A_b}}\n  rejected: Invalid\n- expectGone: secret/A_b": ``,
		"expect: {object: pod/p, match: {metadata: {labels: {app*: null}}}}":                                          `can never have the key "app*"`,

		"patch: {object: foo/a, json: [{op: replace, path: /spec/replicaz, value: -1}]}\n  rejected: Invalid":      `unknown field "replicaz"`,
		"patch: {object: foo/a, json: [{op: move, from: /spec/replicaz, path: /spec/replicas}]}\n  rejected: true": `unknown field "replicaz"`,
		"patch: {object: foo/a, json: [{op: add, path: /spec, value: {replicaz: 1}}]}\n  rejected: true":           `unknown field "replicaz"`,
		"patch: {object: foo/a, merge: {spec: {replica: -1}}}\n  rejected: {message: spec.replicas}":               `unknown field "replica"`,
		"patch: {object: foo/a, subresource: staus, merge: {status: {availableReplicas: -1}}}\n  rejected: true":   `unknown subresource`,
		"patch: {object: foo/a, strategic: {spec: {replicas: -1}}}\n  rejected: true":                              `takes no strategic patch`,
		"patch: {object: foo/a, strategic: {spec: {replicas: 1}}}\n  rejected: UnsupportedMediaType":               ``,
		"patch: {object: foo/a, merge: {spec: {colour: red}}}\n  rejected: {message: spec.colour}":                 ``,
		"patch: {object: foo/a, merge: {spec: {colour: red}}}\n  rejected: {message: unknown field}":               ``,
		"patch: {object: foo/a, merge: {spec: {replicas: two}}}\n  rejected: Invalid":                              ``,
		"apply: " + shop("{size: 0}") + "\n  rejected: Invalid":                                                    ``,
		"patch: {object: foo/a, json: [{op: add, path: /status/availableReplicas, value: 1}]}":                     `ignores this patch of a Foo's status`,
		"patch: {object: foo/a, subresource: status, merge: {spec: {replicas: 1}}}":                                `ignores this patch of a Foo's spec`,

		`expect: {object: shop/s, cel: "self.spec.plan != 'smal'"}`: `spec.plan is never "smal"`,

		waive + "Foo, path: status.condtions}":              `did you mean "conditions"?`,
		waive + "Foo, path: 'status.conditions[*].mesage'}": `did you mean "message"?`,
		waive + "Foo, path: '*.nothing'}":                   `no field that * stands for`,
		waive + "Foo, path: '*.conditions[type=A].reason'}": ``,
		waive + "Pod, path: status.podIPs.ip}":              ``,
		waive + "Pod, path: metadata.labels.a.b/c}":         ``,
		waive + "Pod, path: (objects)}":                     ``,
	} {
		got := mistakes(operators, "controller: foo\ngiven: testdata/crd.yaml\nsteps:\n- "+steps)
		if want == "" && got != nil || want != "" && (len(got) != 1 || !strings.Contains(got[0].Error(), want)) {
			t.Errorf("%s\ngot  %v\nwant %s", steps, got, want)
		}
	}
}

func TestTheWaiversOfAController(t *testing.T) {
	operators := builtIn(t)
	operators["foo"].Allow = []scenario.Waiver{{Kind: "Deploymnet"}, {Kind: "Foo", Path: "staus"}, {Kind: "KindOfAnotherController"}}
	got := mistakes(operators, "controller: foo\nsteps: [restart]")
	if text := fmt.Sprint(got); len(got) != 2 || !strings.Contains(text, `"Deploymnet"`) || !strings.Contains(text, `"staus"`) {
		t.Errorf("got %v", got)
	}
}

func TestStepsToldInGo(t *testing.T) {
	pod := gostep.Set("object", "pod/web")
	for want, fields := range map[string][]gostep.Field{
		"no Pod can be named":      {gostep.Set("object", "pod/we_b")},
		`unknown field "imgae"`:    {pod, gostep.Set("cel", "self.spec.containers.all(c, !has(c.imgae))")},
		"is one key with no value": {pod, gostep.SetYAML("match", "{metadata: {labels: {app:web}}}")},
		"would be ignored":         {pod, gostep.SetYAML("match", "kind: Pod\n---\nstatus: {phase: Running}")},
		"<nil>":                    {gostep.Set("object", "kindinstalledlater/web")},
	} {
		step, err := gostep.Parse(scenario.Position{File: "a_test.go", Line: 1}, "expect", fields...)
		if err == nil {
			err = lint.Step(nil, step, apiserver.Catalog(nil), nil)
		}
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
