package scenario_test

import (
	"encoding/binary"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/format/scenario"
)

const (
	oneStep   = "steps:\n- wait: 1s\n"
	applyData = "steps:\n- apply:\n    apiVersion: v1\n    kind: ConfigMap\n    metadata: {name: a}\n    data:\n"
)

// silentSlips follow the heading. Each would lose a step, or make one that cannot fail. Those that
// want "" look alike, and are correct.
var silentSlips = map[string]string{
	oneStep + "---\n- expect: foo/web":                   `8:1: this document is no scenario`,
	oneStep + "---\nallow: []":                           `8:1: this document is no scenario`,
	oneStep + "---\nwords":                               `8:1: this document is no scenario`,
	oneStep + "---\nname: b\nsteps: [restart]":           `8:1: this document is no scenario`,
	oneStep + "...\n- expect: foo/web":                   `8:1: not valid YAML`,
	oneStep + "---\n    apiVersion: v1\n    kind: Pod":   `8:5: this Pod stands outside any scenario`,
	oneStep + "---\n# nothing\n---\nx-later: &later a/b": ``,

	applyData + "      run: |\n        echo\n        - expect: foo/web\n":                `11:12: the step "- expect:" is part of the text of run`,
	applyData + "      run: >\n        echo\n        - wait: 5s\n":                       `11:12: the step "- wait:" is part of the text of run`,
	applyData + "      run: |\n        - name: n\n          expectGone: foo/web\n":       `11:12: the step "- name:" is part of the text of run`,
	applyData + "      list:\n      - expect: foo/web\n":                                 `12:9: this expect step is part of list`,
	applyData + "      expect: {object: foo/web}\n":                                      `11:7: this expect step is part of data`,
	oneStep + "description: |\n  text\n  - expectGone: foo/web\n":                        `7:14: the step "- expectGone:" is part of the text of description`,
	applyData + "      config: |\n        retries:\n        - wait: 5s\n":                ``,
	applyData + "      story: |\n        steps:\n        - expect: foo/web\n":            ``,
	applyData + "      expect: text/html\n":                                              ``,
	"description: |\n  Such as\n  - expect: foo/web\n" + oneStep:                         ``,
	"steps:\n- apply: {kind: List, ownedBy: a/b, items: [" + configMap + "]}":            `6:23: a List has only items`,
	"steps:\n- patch: {object: a/b, json: [{op: remove, path: /a, value: 1}]}":           `6:54: op remove takes no value`,
	"steps:\n- patch: {object: a/b, json: }":                                             `6:24: json has no operations`,
	"steps:\n- patch: {object: a/b, merge: {spec: {size:2}}}":                            `6:45: "size:2" is one key with no value`,
	"steps:\n- patch:\n    object: a/b\n    merge:\n      color: #ff0000\n":              `9:13: # begins a comment, so color has no value`,
	"steps:\n- patch:\n    object: a/b\n    merge:\n      color: # removed\n":            ``,
	"steps:\n- expect: {object: a/b, match: {app:web}}":                                  `6:40: "app:web" is one key with no value`,
	"steps:\n- expect: {object: a/b, match: {app}}":                                      `6:36: app has no value`,
	"steps:\n- expect:\n    object: a/b\n    match:\n      status:\n      ready: true\n": `9:14: status has no value`,
	"steps:\n- expectCalls: {mock: m, count: 0, match: {to: }}":                          `6:48: to has no value`,
	"cases: [{V: }]\nsteps:\n- expect: {object: a/b, match: {a: '${V}'}}":                `5:13: a has no value`,
	"steps:\n- expect: {object: a/b, match: {a: null, b: ~}}":                            ``,
	"steps:\n- expect: {object: a/b, match: {'${key}': null}}":                           `6:33: unknown variable ${key}`,
	"steps:\n- expect: {kind: pods, labels: }":                                           `6:24: labels has no value`,

	"steps:\n- expectGone: pod/${NAMESPACE}/web":                     `6:15: no object can be named`,
	"steps:\n- expectGone: pod/*-web":                                `6:15: in "*-web", * can stand only at the end`,
	"steps:\n- expectGone: pod/web-*":                                ``,
	"steps:\n- expectGone: pod/${uid:foo/web}":                       ``,
	"steps:\n- expectGone: {object: pod/web, namespace: '*'}":        `6:33: no namespace can be named "*"`,
	"steps:\n- expect: {kind: pod, namespace: A_b, count: 0}":        `6:23: no namespace can be named "A_b"`,
	"steps:\n- expect: {kind: pod, labels: {app: web*}, count: 0}":   `6:32: no object can have the label app=web*; * is no wildcard`,
	"steps:\n- expect: {kind: pod, labels: {a: '${NAMESPACE} '}}":    `6:32: no object can have the label`,
	"steps:\n- expectEvent: {reason: Fail*, count: 0}":               `6:17: reason is compared whole`,
	"steps:\n- expectEvent: {message: 'failed.*sync', count: 0}":     `6:17: * is no wildcard in message`,
	"steps:\n- expectEvent: {message: 'bad \"* * *\" in', count: 0}": ``,
	"steps:\n- expectMail: {to: '*@example.com', count: 0}":          `6:16: * is no wildcard in to`,
	"steps:\n- expectMail: {text: '*bold*'}":                         ``,
	"steps:\n- fault: {do: error, when: {name: web-*}}":              `6:29: a fault takes a whole name`,

	oneStep + "allow: [{check: settles, path: status.last*, because: b}]":    `7:32: in a path, * stands for a whole name`,
	oneStep + "allow: [{check: settles, path: 'status.a[*].*', because: b}]": ``,
	oneStep + "allow: [{check: ownership, verbs: , because: b}]":             `7:28: verbs has no value`,
}

func TestSlipsThatWouldPassInSilence(t *testing.T) {
	for text, want := range silentSlips {
		if want != "" {
			expectOne(t, heading+text, want)
		} else if _, err := scenario.Parse("s.yaml", []byte(heading+text)); err != nil {
			t.Errorf("%s\nis refused: %v", text, err)
		}
	}
}

func TestAManifestAmongScenariosGetsAWarning(t *testing.T) {
	scenarios, err := scenario.Parse("s.yaml", []byte(heading+oneStep+"---\n"+configMap))
	if err != nil || len(scenarios[0].Warnings) != 1 || scenarios[0].Warnings[0].At.Line != 8 {
		t.Errorf("got %v, %v", scenarios[0].Warnings, err)
	}
}

func TestAFolderHidesNoSpoiltScenario(t *testing.T) {
	for name, text := range map[string]string{
		"no heading":          "name: b\nsteps:\n- expect: {object: foo/web}\n",
		"steps alone":         "- expectGone: foo/web\n",
		"misspelt heading":    "apiVersion: reherse/v1\nkind: Scenaro\nname: b\ncontroler: foo\nsteps: [restart]\n",
		"misspelt JSON":       `{"apiVersion": "reherse/v1", "kind": "Scenaro", "controller": "foo", "steps": [{"apply": {"metadata": {}}}]}`,
		"UTF-16 with no mark": encodeUTF16(heading+oneStep, binary.LittleEndian),
	} {
		t.Run(name, func(t *testing.T) {
			writeFiles(t, map[string]string{"all/good.yaml": heading + oneStep, "all/spoilt.yaml": text})
			if _, err := scenario.Load("all"); err == nil || !strings.Contains(err.Error(), "spoilt.yaml:1:") {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestStrayDashesInAFolderOfManifests(t *testing.T) {
	writeFiles(t, map[string]string{"s.yaml": heading + "given: objects\n" + oneStep, "objects/a.yaml": configMap + "\n---\ndata: {a: b}\n"})
	if _, err := scenario.Load("s.yaml"); err == nil || !strings.Contains(err.Error(), "a.yaml:3:1: the object has no kind") {
		t.Errorf("got %v", err)
	}
}

func TestAVariableCannotMakeAStepImpossible(t *testing.T) {
	for _, c := range []struct{ step, value, want string }{
		{"expectGone: pod/${v}", "a/b", "no object can be named"},
		{"expectGone: {object: pod/a, namespace: '${v}'}", "a b", "no namespace can be named"},
		{"expect: {kind: pod, labels: {a: '${v}'}, count: 0}", "a:b", "no object can have the label"},
		{"expectEvent: {message: '${v}'}", "", "${v} is empty"},
	} {
		scenarios, err := scenario.Parse("s.yaml", []byte(heading+"steps:\n- capture: {as: v, object: a/b, path: c}\n- "+c.step))
		if err != nil {
			t.Fatal(err)
		}
		_, err = scenarios[0].Steps[1].Expand(func(string) (any, bool, error) { return c.value, true, nil })
		if err == nil || !strings.HasPrefix(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %s", c.step, err, c.want)
		}
	}
}
