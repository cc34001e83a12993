package lint_test

import (
	"os"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

func builtIn(t testing.TB) map[string]*operator.Operator {
	operators := map[string]*operator.Operator{}
	for _, controller := range builtin.Controllers() {
		loaded, err := inprocess.Load(controller)
		if err != nil {
			t.Fatal(err)
		}
		operators[controller.Name] = loaded
	}
	return operators
}

// mistakes lints a scenario whose own text begins on line 4.
func mistakes(operators map[string]*operator.Operator, text string) []error {
	scenarios, err := scenario.Parse("s.yaml", []byte("apiVersion: rehearse/v1\nkind: Scenario\nname: n\n"+text))
	found := yamlfile.Split(lint.Scenarios(scenarios, operators, err))
	for _, s := range scenarios {
		for _, warning := range s.Warnings {
			found = append(found, &warning)
		}
	}
	return found
}

func shop(spec string) string {
	return "{apiVersion: example.com/v1, kind: Shop, metadata: {name: s}, spec: " + spec + "}"
}

func TestSteps(t *testing.T) {
	operators := builtIn(t)
	for steps, want := range map[string]string{
		"expectGone: deplyment/web":                                                      `7:15: the server has no kind "deplyment"; did you mean "deployment"?`,
		"expect: {object: foo/web, ownedBy: clustr/c}":                                   `7:38: the server has no kind "clustr"; did you mean "cluster"?`,
		"delete: foo/${uid:fo/a}":                                                        `7:11: the server has no kind "fo"`,
		"apply: {apiVersion: v1, kind: Secert, metadata: {name: a}}":                     `7:27: the server has no kind "Secert" in "v1"; did you mean "Secret"?`,
		"apply: {apiVersion: v1, kind: Foo, metadata: {name: a}}":                        `7:11: the server has no kind Foo in "v1"; did you mean apiVersion "example.com/v1alpha1"?`,
		"apply: {apiVersion: v1, kind: Secret, metadata: {name: a}, stringData: {a: 1}}": `7:75: secret/a: stringData.a takes text, not a number`,

		"apply: " + shop("{owner: me}"):                         ``,
		"apply: " + shop("{owner: me, sise: 1}"):                `7:90: shop/s: spec: unknown field "sise"; did you mean "size"?`,
		"apply: " + shop("{onwer: me}"):                         `7:79: shop/s: spec: unknown field "onwer"; did you mean "owner"?`,
		"apply: " + shop("{}"):                                  `7:72: shop/s: spec.owner is required by the CRD`,
		"apply: " + shop("{owner: me, size: two}"):              `7:90: shop/s: spec.size takes a whole number, not text`,
		"apply: " + shop("{owner: me, size: 0}"):                `7:90: shop/s: spec.size: Invalid value: 0: should be greater than or equal to 1`,
		"apply: " + shop("{owner: me, plan: huge}"):             `7:90: shop/s: spec.plan: Unsupported value: "huge"`,
		"apply: " + shop("{owner: me, zones: [a, a]}"):          `7:101: shop/s: spec.zones[1]: Duplicate value`,
		"apply: " + shop("{owner: me, size: 9}"):                `7:72: shop/s: spec: Invalid value: a large shop needs the big plan`,
		"apply: " + shop("{sise: 0}") + "\n  rejected: Invalid": `7:79: shop/s: spec: unknown field "sise"`,
		"expect: shop/s\n- apply: " + shop("{size: 1}"):         ``,
		"capture: {as: n, object: foo/a, path: spec.replicas}\n- apply: " + shop(`{owner: "${NAMESPACE}", size: "${n}", zones: ["${n}"]}`): ``,
		"apply: " + shop(`{owner: "${NAMESPACE}", size: 0}`):                                                                               `7:102: shop/s: spec.size: Invalid value: 0`,

		"patch: {object: shop/s, merge: {spec: {sise: 1}}}":                                                                    `7:42: spec: unknown field "sise"`,
		"patch: {object: shop/s, merge: {status: {ready: true}}}":                                                              `7:35: the server ignores this patch of a Shop's status`,
		"patch: {object: shop/s, subresource: staus, merge: {status: {}}}":                                                     `7:27: Shop: unknown subresource "staus"; did you mean "status"?`,
		"patch: {object: shop/s, strategic: {spec: {size: 1}}}":                                                                `7:27: a custom resource takes no strategic patch`,
		"patch: {object: shop/s, json: {op: remove, path: /spec/sise}}":                                                        `7:46: spec: unknown field "sise"`,
		"patch: {object: shop/s, json: [{op: add, path: /spec/zones/-, value: a}, {op: remove, path: /metadata/labels/a~1b}]}": ``,
		"patch: {object: deploy/d, subresource: scale, merge: {spec: {replicas: 1}}}":                                          ``,
		"patch: {object: pod/p, strategic: {spec: {containers: [{name: a, $patch: delete}]}}}":                                 ``,

		"expect: {object: deploy/d, match: {status: {readyReplica: 1}}}": `7:47: status: unknown field "readyReplica"; did you mean "readyReplicas"?`,
		"expect: {object: foo/a, match: {status: {}}}":                   `7:35: an empty status checks nothing`,
		"expect: {object: foo/a, cel: [has(self.spec), self.spec = 1]}":  `7:49: the CEL does not compile`,
		"expect: {kind: pods, labels: {a b: c}, count: 0}":               `7:33: no object can have the label a b=c`,
		"expect: {object: foo/a, unchanged: true}":                       `7:27: unchanged compares with the time before`,
		"capture: {as: n, object: foo/a, path: spec.replica}":            `7:35: spec: unknown field "replica"`,
		"restart: fo":                                                     `7:12: in this scenario: unknown controller "fo"; did you mean "foo"?`,
		"expectCalls: {mock: mial}":                                       `7:17: unknown mock "mial"; did you mean "mail"?`,
		"mock: {name: mail, route: sned}":                                 `7:22: the mock mail: unknown route "sned"; did you mean "send"?`,
		`expectMail: {text: "${mocks.post.url}"}`:                         `7:22: unknown mock "post"`,
		`expectMail: {text: "${env.REHEARSE_UNSET}"}`:                     `7:22: the environment variable REHEARSE_UNSET is not set`,
		"fault: {do: stale, when: {kind: Deploymnet}}":                    `7:29: the server has no kind "Deploymnet"`,
		"fault: {do: error, when: {mock: mail, route: post}}":             `7:41: the mock mail: unknown route "post"`,
		"fault: {do: error, when: {kind: foo, subresource: scale}}":       `7:40: Foo: unknown subresource "scale"`,
		"wait: 1s\nallow: [{check: cleanup, kind: Secrte, because: why}]": `8:9: the server has no kind "Secrte"`,
		"wait: 1s\nallow: [{check: effects, kind: mail, because: why}]":   ``,
		"expectGone: deploy/Web":                                          `7:15: no Deployment can be named "Web"`,
		"expectGone: role/Web":                                            ``,
		"expect: widget/w\nbackends: [cluster]":                           ``,
		"expect: widget/w\nbackends: [kind]":                              `7:11: the server has no kind "widget"`,
	} {
		got := mistakes(operators, "controller: [foo, mailgun]\ngiven: testdata/crd.yaml\nsteps:\n- "+steps)
		if want == "" && got != nil || want != "" && (len(got) != 1 || !strings.HasPrefix(got[0].Error(), "s.yaml:"+want)) {
			t.Errorf("%s\ngot  %v\nwant %s", steps, got, want)
		}
	}
}

func TestAnUnknownControllerHidesOnlyWhatMayBeItsOwn(t *testing.T) {
	got := mistakes(builtIn(t), "controller: mailgnu\nsteps:\n- expectMail: {}\n- wiat: 1s\n- expect: {object: cluster/c, cel: self.}")
	for i, want := range []string{`s.yaml:4:13: unknown controller "mailgnu"; did you mean "mailgun"?`, "s.yaml:7:3: unknown step", "s.yaml:8:36: the CEL"} {
		if len(got) != 3 || !strings.HasPrefix(got[i].Error(), want) {
			t.Fatalf("got %v, want %s", got, want)
		}
	}
}

func TestAKindExistsOnlyAfterItsCRD(t *testing.T) {
	got := mistakes(builtIn(t), "controller: foo\nsteps:\n- expectGone: shop/s\n- apply: testdata/crd.yaml\n- expectGone: shop/s\n- expectMail: {}")
	if len(got) != 2 || !strings.HasPrefix(got[0].Error(), "s.yaml:6:") || !strings.Contains(got[1].Error(), "needs a mock of type mailgun") {
		t.Errorf("got %v", got)
	}
}

func TestAMutatingWebhookMayMendAnAppliedObject(t *testing.T) {
	webhook, err := yamlfile.ParseObjects("w", []byte(`{apiVersion: admissionregistration.k8s.io/v1, kind: MutatingWebhookConfiguration,
webhooks: [{rules: [{apiGroups: [example.com], resources: [shops]}]}]}`))
	if err != nil {
		t.Fatal(err)
	}
	operators := map[string]*operator.Operator{"shop": {Webhooks: []*kube.Object{webhook[0].Object}}}
	got := mistakes(operators, "controller: shop\ngiven: [testdata/crd.yaml, "+shop("{}")+"]\nsteps:\n- apply: "+shop("{}"))
	if len(got) != 1 || !strings.HasPrefix(got[0].Error(), "s.yaml:5:") {
		t.Errorf("only the given object bypasses the webhook, but got %v", got)
	}
}

// eachReplaced calls visit once for each value in data, with odd in that value's place.
func eachReplaced(data, odd any, visit func()) {
	switch data := data.(type) {
	case []any:
		for i, item := range data {
			data[i] = odd
			visit()
			data[i] = item
			eachReplaced(item, odd, visit)
		}
	case map[string]any:
		for key, value := range data {
			data[key] = odd
			visit()
			data[key] = value
			eachReplaced(value, odd, visit)
		}
	}
}

// Lint is handed what the loader has complained of, and so meets every shape in every place.
func TestAnyValueAnywhereGivesPlacedMistakes(t *testing.T) {
	content, err := os.ReadFile("../../format/scenario/testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	documents, err := yamlfile.Parse("f", content, yamlfile.Handwritten)
	if err != nil {
		t.Fatal(err)
	}
	operators, whole := builtIn(t), documents[0].Data().(map[string]any)
	steps := whole["steps"].([]any)
	whole["steps"] = []any{"restart"}
	check := func(document map[string]any) {
		scenarios, err := scenario.Parse("s.json", []byte(vars.JSON(document)))
		for _, mistake := range yamlfile.Split(lint.Scenarios(scenarios, operators, err)) {
			if !strings.HasPrefix(mistake.Error(), "s.json:1:") {
				t.Errorf("%v\nin %s", mistake, vars.JSON(document))
			}
		}
	}
	for _, odd := range []any{nil, "", "${NAMESPACE}", -1, []any{}, []any{nil, []any{}}, map[string]any{}, map[string]any{"": nil}} {
		eachReplaced(whole, odd, func() { check(whole) })
		for i := range steps {
			alone := map[string]any{"apiVersion": "rehearse/v1", "kind": "Scenario", "name": "n", "controller": whole["controller"], "steps": steps[i : i+1]}
			eachReplaced(steps[i:i+1], odd, func() { check(alone) })
		}
	}
}

func lintShipped(t testing.TB, operators map[string]*operator.Operator) {
	scenarios, err := scenario.Load("../../../scenarios")
	if err := lint.Scenarios(scenarios, operators, err); err != nil {
		t.Error(err)
	}
}

func TestShippedScenariosAreClean(t *testing.T) { lintShipped(t, builtIn(t)) }

func BenchmarkLoadAndLintShippedScenarios(b *testing.B) {
	operators := builtIn(b)
	for b.Loop() {
		lintShipped(b, operators)
	}
}
