package spoil

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	verbs "github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

// meansTheSame reports whether two scenarios have the same steps, expectations, rejections and
// waivers. These may differ:
//   - words for readers;
//   - what a write sends, unless it must be rejected and no message says for what;
//   - the plural of a kind, and spaces in CEL outside its strings;
//   - a substring that lost a letter at one end, which is still looked for in the same text.
func meansTheSame(t *testing.T, original, spoilt string) bool {
	t.Helper()
	want, got := parse(t, original), parse(t, spoilt)
	if len(want) != len(got) {
		return false
	}
	for i := range want {
		if !cmp.Equal(meaning(want[i]), meaning(got[i]), ignored...) {
			return false
		}
	}
	return true
}

var ignored = []cmp.Option{
	cmpopts.IgnoreTypes(scenario.Position{}),
	cmpopts.IgnoreFields(scenario.Scenario{}, "Name", "Description", "Tags", "Source"),
	cmpopts.IgnoreFields(scenario.Step{}, "Name", "Source"),
	cmpopts.IgnoreFields(scenario.Manifest{}, "Source"),
	cmpopts.IgnoreFields(scenario.Waiver{}, "Because"),
	cmp.FilterPath(at("Kind"), cmp.Comparer(func(a, b string) bool {
		return strings.EqualFold(strings.TrimSuffix(a, "s"), strings.TrimSuffix(b, "s"))
	})),
	cmp.FilterPath(at("Message", "Text"), cmp.Comparer(func(a, b string) bool {
		return a == b || a != "" && b != "" && (strings.Contains(a, b) || strings.Contains(b, a))
	})),
}

func at(fields ...string) func(cmp.Path) bool {
	return func(path cmp.Path) bool {
		field, isField := path.Last().(cmp.StructField)
		return isField && slices.Contains(fields, field.Name())
	}
}

func parse(t *testing.T, text string) []*scenario.Scenario {
	t.Helper()
	scenarios, err := scenario.Parse("s.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return scenarios
}

// meaning empties the inputs of a scenario, and respells its CEL.
func meaning(s *scenario.Scenario) *scenario.Scenario {
	for i, step := range s.Steps {
		isInput := step.Rejected == nil || step.Rejected.Message != ""
		switch verb := step.Verb.(type) {
		case verbs.Apply:
			if isInput {
				clear(verb.Manifests)
			}
		case verbs.Patch:
			if isInput {
				verb.Body = nil
				s.Steps[i].Verb = verb
			}
		case verbs.Expect:
			for j, expression := range verb.CEL {
				parts := strings.Split(expression, "'")
				for k := 0; k < len(parts); k += 2 {
					parts[k] = strings.ReplaceAll(parts[k], " ", "")
				}
				verb.CEL[j] = strings.Join(parts, "'")
			}
		}
	}
	return s
}

func TestWhatCountsAsAChangeOfMeaning(t *testing.T) {
	const original = `apiVersion: rehearse/v1
kind: Scenario
name: stage
controller: foo
allow: [{check: settles, path: status.beat, because: heartbeat}]
steps:
- patch: {object: foo/a, merge: {spec: {input: 1}}}
- {patch: {object: foo/a, merge: {spec: {refused: 1}}}, rejected: true}
- expect: {kind: pods, labels: {app: web}, cel: "self.a != 'b c'"}
- expectEvent: {message: synced}
- restart
`
	for _, c := range []struct {
		from, to string
		same     bool
	}{
		{"stage", "satge", true}, {"heartbeat", "beat", true}, {"input", "inpt", true}, {"pods", "pod", true}, {"a != ", "a!=", true}, {"synced", "synce", true},
		{"refused", "refsed", false}, {"web", "wbe", false}, {"b c", "bc", false}, {"synced", "syced", false}, {"status.beat", "status.bet", false}, {"- restart\n", "", false},
	} {
		if got := meansTheSame(t, original, strings.Replace(original, c.from, c.to, 1)); got != c.same {
			t.Errorf("%q for %q: same meaning is %v", c.to, c.from, got)
		}
	}
}
