package scenario_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// expectOne wants a single mistake, so that one slip never brings a second complaint.
func expectOne(t *testing.T, text, want string) {
	t.Helper()
	_, err := scenario.Parse("s.yaml", []byte(text))
	if mistakes := yamlfile.Split(err); len(mistakes) != 1 || !strings.HasPrefix(mistakes[0].Error(), "s.yaml:"+want) {
		t.Errorf("%.300s\ngot  %.600v\nwant s.yaml:%s", strings.TrimPrefix(text, heading), err, want)
	}
}

func TestMistakesInSteps(t *testing.T) {
	for step, want := range map[string]string{
		"expcet: foo/web":         `6:3: unknown step "expcet"; did you mean "expect"?`,
		"{name: x, within: 1s}":   `6:3: the step has no verb`,
		"wait":                    `6:3: a step is a verb`,
		"wait: 1s\n  restart: {}": `7:3: a step has one verb, and this one has wait already`,
		"wait: 5":                 `6:9: wait takes a duration with its unit`,
		"wait: -5s":               `6:9: wait takes a duration`,
		"wait:":                   `6:3: wait needs "for"`,
		"expect: {object: foo/web, mach: {a: 1}}":                  `6:29: expect: unknown field "mach"; did you mean "match"?`,
		"expect: {objct: foo/web}":                                 `6:12: expect: unknown field "objct"; did you mean "object"?`,
		"delete: {objct: foo/web}":                                 `6:12: delete: unknown field "objct"; did you mean "object"?`,
		"patch: {object: a/b, merg: {a: 1}}":                       `6:24: patch: unknown field "merg"; did you mean "merge"?`,
		"expect: foo/web\n  match: {a: 1}":                         `7:3: match belongs inside expect`,
		"expect:\n  object: foo/web":                               `7:3: object belongs inside expect`,
		"expect: foo/web\n  withn: 1s":                             `7:3: beside expect: unknown field "withn"; did you mean "within"?`,
		"{expect: {object: a/b, holds: 1s}, holds: 2s}":            `6:38: holds is set both beside expect and inside it`,
		"{delete: foo/web, within: 1s}":                            `6:21: beside delete: unknown field "within"`,
		"delete: web":                                              `6:11: expected KIND/NAME`,
		"delete: {object: [a/b]}":                                  `6:20: object takes text, not a list`,
		"delete: {object: a/b, cascade: orfan}":                    `6:34: cascade: unknown value "orfan"; did you mean "orphan"?`,
		"expect: {object: a/b, match: {}}":                         `6:25: an empty match checks nothing`,
		"expect: {object: a/b, match: }":                           `6:32: match takes a map, not nothing`,
		"expect: {object: a/b, cel: []}":                           `6:25: an empty cel checks nothing`,
		"expect: {object: a/b, cel: [\"\"]}":                       `6:31: an empty cel checks nothing`,
		"expect: {object: a/b, ownedBy: }":                         `6:34: ownedBy takes text, not nothing`,
		"expect: {object: a/b, unchanged: false}":                  `6:25: unchanged: false checks nothing`,
		"expect: {object: a/b, count: 0}":                          `6:25: count goes with kind`,
		"expect: {kind: pod, name: web}":                           `6:23: name is unclear here`,
		"expect: {kind: pod, count: -1}":                           `6:30: count takes a number from 0`,
		"expect: {kind: pod, count: 010}":                          `6:30: the leading zero makes 010 octal`,
		"expect: {kind: pod, count: }":                             `6:30: count takes a whole number, not nothing`,
		"expectEvent: {}":                                          `6:3: expectEvent checks nothing`,
		"expectEvent: {object: a/b, reason: \"\"}":                 `6:30: an empty reason checks nothing`,
		"expectMail: {subject: [Urgent]}":                          `6:25: subject takes text, not a list`,
		"patch: {object: a/b}":                                     `6:3: patch needs exactly one of`,
		"patch: {object: a/b, merge: {on: yes}}":                   `6:36: yes is a boolean to kubectl and text to YAML 1.2`,
		"patch: {object: a/b, merge: {mode: 0644, n: 010}}":        `6:47: the leading zero makes 010 octal`,
		"patch: {object: a/b, json: {op: remove, path: a.b}}":      `6:43: path takes a JSON pointer; did you mean "/a/b"?`,
		"patch: {object: a/b, json: {op: add, path: /a}}":          `6:30: op add needs "value"`,
		"apply: {apiVersion: v1, knid: A, metadata: {}}":           `6:10: the object has no kind; is "knid" a misspelling of it?`,
		"apply: {apiVersion: v1, kind: A}":                         `6:10: the A has no metadata.name`,
		"apply: missing.yaml":                                      `6:10: missing.yaml: file does not exist`,
		"apply: []":                                                `6:10: apply is empty`,
		"apply: [[]]":                                              `6:10: apply has no objects`,
		"delete: foo/${NAMESPCE}":                                  `6:11: unknown variable ${NAMESPCE}; did you mean ${NAMESPACE}?`,
		"patch: {object: a/b, merge: {a: \"${NAMESPCE}\"}}":        `6:35: unknown variable ${NAMESPCE}`,
		"expect: {object: a/b, match: {a: \"${nothing}\"}}":        `6:36: unknown variable ${nothing}`,
		"delete: foo/${uid:web}":                                   `6:11: expected KIND/NAME`,
		"delete: {object: foo/${x}}":                               `6:24: inside {...} or [...], a value with ${...} needs quotes`,
		"capture: {as: a b, object: a/b, path: p}":                 `6:13: "a b" cannot name a variable`,
		"delete: a/${x}\n- capture: {as: x, object: a/b, path: p}": `6:11: ${x} is used before the step that captures it`,
		"mock: {name: m, route: r, status: 99}":                    `6:3: status takes an HTTP status`,
		"mock: {name: m, route: r, json: {}, replies: [{}]}":       `6:39: give the reply in one way`,
		"restart: {name: foo}":                                     `6:13: restart: unknown field "name"`,
		"fault: {do: crash-afer}":                                  `6:15: do: unknown value "crash-afer"; did you mean "crash-after"?`,
		"fault: {do: delay}":                                       `6:11: a delay needs "for"`,
		"fault: {do: lost-reply, code: 500}":                       `6:27: code goes with do: error`,
		"fault: {do: stale}":                                       `6:11: stale needs a kind`,
		"fault: {do: stale, when: {kind: cm, name: a}}":            `6:39: stale acts on the whole watch of a kind, and takes no name`,
		"fault: {do: drop-watch, when: {kind: cm, nth: 2}}":        `6:44: drop-watch acts on the whole watch of a kind, and takes no nth`,
		"fault: {do: rewind, times: 2, when: {kind: cm, nth: 2}}":  `6:23: rewind happens once`,
		"wait: {for: 5}":                                           `6:15: for takes a duration`,
		"fault: {do: error, when: {nth: 0}}":                       `6:29: nth counts from 1`,
		"fault: {do: error, when: {nth: x}}":                       `6:34: nth takes a whole number`,
		"fault: {do: stale, when: {mock: mail}}":                   `6:11: stale is a fault of the API`,
		"fault: {do: conflict, when: {verb: get}}":                 `6:32: a conflict hits an update or a patch`,
	} {
		expectOne(t, heading+"steps:\n- "+step+"\n", want)
	}
}

func TestMistakesInFiles(t *testing.T) {
	const steps = "steps: [restart]\n"
	for text, want := range map[string]string{
		heading:                                                                   `1:1: scenario needs "steps"`,
		heading + "steps: []":                                                     `5:1: steps is empty`,
		heading + "stesp: [restart]":                                              `5:1: scenario: unknown field "stesp"; did you mean "steps"?`,
		heading + steps + "name: again":                                           `6:1: duplicate key "name", first set on line 3`,
		heading + steps + "backends: [knd]":                                       `6:12: backends: unknown value "knd"; did you mean "kind"?`,
		heading + steps + "allow: [{check: cleanup}]":                             `6:9: allow needs "because"`,
		heading + steps + "env: {A: \"${HOME}\"}":                                 `6:10: unknown variable ${HOME}; did you mean ${env.HOME}?`,
		heading + steps + "env: {A: \"${PORT}\"}":                                 `6:10: unknown variable ${PORT}; a free port has a name`,
		heading + steps + "env: {KUBECONFIG: /home/me/config}":                    `6:7: KUBECONFIG is set for the controller`,
		heading + steps + "env: {A=b: c}":                                         `6:7: "A=b" cannot name an environment variable`,
		heading + steps + "args: --a --b":                                         `6:7: args takes a list of words, since no shell splits it: [--a, --b]`,
		heading + steps + "tags: a, b":                                            `6:7: several tags take a list: [a, b]`,
		heading + steps + "cases: [{a: 1, b: 2}, {a: 2}]":                         `6:23: this case lacks b`,
		heading + steps + "cases: {a: [1, 2]}":                                    `6:1: cases takes a list`,
		heading + steps + "cases: [{NAMESPACE: a}]":                               `6:10: ${NAMESPACE} is a variable of Rehearse's own`,
		heading + "cases: [{d: 1}, {d: 1s}]\nsteps:\n- wait: ${d}":                `5:13: wait takes a duration`,
		heading + "cases: [{a: 1}, {a: 2}]\nsteps:\n- wiat: 1s":                   `7:3: unknown step "wiat"`,
		heading + steps + "---\n" + heading + steps:                               `9:1: duplicate name "test", first used at s.yaml:1:1`,
		strings.Replace(heading, "Scenario", "Senario", 1) + steps:                `2:7: kind: unknown value "Senario"; did you mean "Scenario"?`,
		strings.Replace(heading, "rehearse/", "rehearsal/", 1) + steps:            `1:13: apiVersion: unknown value "rehearsal/v1"; did you mean "rehearse/v1"?`,
		heading + "steps:\n\t- restart":                                           `6:1: YAML does not allow a tab in indentation`,
		heading + "steps:\n  - expect:\n      kind: pod\n\t  count: 1":            `8:1: YAML does not allow a tab in indentation`,
		heading + "steps:\n  - wait: 1s\n  - wait: 2s\n - wait: 3s\n  - wait: 4s": `8:2: not valid YAML`,
		heading + "description: a: b\n" + steps:                                   `5:15: a value that holds ": " needs quotes`,
		heading + "description: caf\xe9\n" + steps:                                `5:17: the byte 0xE9 is not UTF-8`,
		"```yaml\n" + heading + steps + "```":                                     `1:1: this is a Markdown fence`,
		strings.Replace(heading, "kind: ", "kind:\u00A0", 1) + steps:              `2:6: this is a no-break space`,
		heading + steps + "x-a: &a [*a]":                                          `6:10: the alias *a stands inside its own anchor`,
		heading + steps + "tags: *nope":                                           `6:1: not valid YAML: unknown anchor 'nope'`,
		heading + "steps:\n- expect:\n    kind: pod\n    cel: !has(self.a)":       `8:10: YAML reads !has(self.a) as a tag`,
		heading + "steps:\n- expect:\n    kind: pod\n    cel: ! has(self.a)":      `8:10: YAML reads ! as a tag`,
	} {
		expectOne(t, text, want)
	}
}

func TestEveryMistakeIsReportedAtOnceAndInOrder(t *testing.T) {
	scenarios, err := scenario.Parse("s.yaml", []byte(heading+"steps:\n- wiat: 1s\n- delete: web\n- restart\ntgas: [a]\ntgas: [b]\n"))
	var places []string
	for _, mistake := range yamlfile.Split(err) {
		place, _, _ := strings.Cut(mistake.Error(), ": ")
		places = append(places, place)
	}
	if got := strings.Join(places, " "); got != "s.yaml:6:3 s.yaml:7:11 s.yaml:9:1 s.yaml:10:1" || len(scenarios) != 1 {
		t.Errorf("got %d scenarios and\n%v", len(scenarios), err)
	}
}

// pastTheLimits holds, by the words of its complaint, a file that goes past each limit.
func pastTheLimits() map[string]string {
	const steps = "steps: [restart]\n"
	laughs := "x-0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	merges, nests := "x-0: &a0 {a: 1}\n", "x-0: &a0 [x]\n"
	for i := 1; i < 300; i++ {
		laughs += fmt.Sprintf("x-%d: &a%d [%s]\n", i, i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9))
		merges += fmt.Sprintf("x-%d: &a%d {<<: [*a%d, *a%[3]d]}\n", i, i, i-1)
		nests += fmt.Sprintf("x-%d: &a%d [*a%d]\n", i, i, i-1)
	}
	cases := func(count int) string { return "cases:\n" + strings.Repeat("- {a: 1}\n", count) }
	long := strings.Repeat("x", 1<<20)
	return map[string]string{
		"larger than the limit of 4 MiB":       heading + steps + "description: " + strings.Repeat(long, 5),
		"more than the limit of 200000 values": heading + steps + "tags: [" + strings.Repeat("a,", 1<<20) + "]",
		"with aliases expanded":                heading + steps + laughs,
		"values, with aliases":                 heading + steps + merges,
		"200000 values, with":                  heading + steps + "x-a: &a " + long + "\ntags: [" + strings.Repeat("*a,", 1000) + "]",
		"nesting is deeper":                    heading + steps + "tags: " + strings.Repeat("[", 300) + strings.Repeat("]", 300),
		"is deeper than":                       heading + steps + "tags: " + strings.Repeat("[", 100_000),
		"limit of 200 levels":                  heading + steps + nests,
		"steps are more than the limit":        heading + "steps:\n" + strings.Repeat("- wait: 1s\n", scenario.MaxSteps+1),
		"cases are more than the limit":        heading + steps + cases(scenario.MaxCases+1),
		"grows past the limit":                 heading + cases(scenario.MaxCases) + "steps:\n" + strings.Repeat("- wait: 1s\n", scenario.MaxSteps),
		"add more than the limit":              heading + steps + "cases: [{a: " + long + "}]\ndescription: " + strings.Repeat("${a}", 1000),
		"stopped after 500 mistakes":           heading + "steps:\n" + strings.Repeat("- wiat: 1s\n", scenario.MaxSteps),
	}
}

func TestAFilePastALimitIsRefusedInLittleMemory(t *testing.T) {
	for want, text := range pastTheLimits() {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := scenario.Parse("s.yaml", []byte(text))
		runtime.ReadMemStats(&after)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.300v, want %q", err, want)
		}
		if allocated := (after.TotalAlloc - before.TotalAlloc) >> 20; allocated > 100 {
			t.Errorf("%s: %d MiB were allocated", want, allocated)
		}
	}
}

func BenchmarkPastTheLimits(b *testing.B) {
	for want, text := range pastTheLimits() {
		b.Run(want, func(b *testing.B) {
			for b.Loop() {
				if _, err := scenario.Parse("s.yaml", []byte(text)); err == nil {
					b.Fatal("no error")
				}
			}
		})
	}
}
