package scenario_test

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"

	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/engine/step"
	"github.com/rehearse/rehearse/internal/format/scenario"
)

func everything(t testing.TB) string {
	content, err := os.ReadFile("testdata/everything.yaml")
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestMarshalIsTidy(t *testing.T) {
	text := everything(t)
	written, err := scenario.Marshal(parse(t, text)[0])
	if diff := cmp.Diff(text, string(written)); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

// survivesTravel checks both ways in which a scenario leaves a process: as a file, and as JSON.
func survivesTravel(t rapid.TB, original *scenario.Scenario) {
	written, err := scenario.Marshal(original)
	if err != nil {
		t.Fatal(err)
	}
	read, err := scenario.Parse("s.yaml", written)
	if err != nil {
		t.Fatalf("%v\nin\n%s", err, written)
	}
	if diff := cmp.Diff([]*scenario.Scenario{original}, read, meaning); diff != "" {
		t.Fatalf("%s\nin\n%s", diff, written)
	}
	encoded, err := json.Marshal(original)
	if err != nil {
		t.Fatal(err)
	}
	var decoded *scenario.Scenario
	if err := kubejson.Unmarshal(encoded, &decoded); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(original, decoded, meaning); diff != "" {
		t.Fatalf("as JSON: %s", diff)
	}
}

var awkwardText = rapid.Map(rapid.SliceOfN(rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
	"yes", "n", "~", "null", "010", "1e3", "0x1F", "1_000", "1:30", ".inf", "2026-01-01", "<<", "- ", ": ", " #", "\n", " ", "\t", "\r", "'", `"`, "---", "a", "5m", "$${x}",
})), 1, 4), func(parts []string) string { return strings.Join(parts, "") }).Filter(func(text string) bool {
	return text != "" && vars.Names(text) == nil
})

func anyData(depth int) *rapid.Generator[any] {
	choices := []*rapid.Generator[any]{
		awkwardText.AsAny(), rapid.Int64().AsAny(), rapid.Bool().AsAny(), rapid.SampledFrom([]any{nil, "", 1e30}),
		rapid.Float64().Filter(func(number float64) bool { return number != math.Trunc(number) }).AsAny(),
	}
	if depth > 0 {
		below := anyData(depth - 1)
		choices = append(choices, rapid.SliceOfN(below, 0, 3).AsAny(), rapid.MapOfN(awkwardText, below, 0, 3).AsAny())
	}
	return rapid.OneOf(choices...)
}

func TestAnyScenarioSurvivesTravel(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		if err := flag.Set("rapid.seed", "1"); err != nil {
			t.Fatal(err)
		}
	}
	text, data := everything(t), anyData(3)
	rapid.Check(t, func(t *rapid.T) {
		scenarios, err := scenario.Parse("s.yaml", []byte(text))
		if err != nil {
			t.Fatal(err)
		}
		s := scenarios[0]
		s.Name, s.Description, s.Args = awkwardText.Draw(t, "name"), awkwardText.Draw(t, "description"), rapid.SliceOf(awkwardText).Draw(t, "args")
		s.Given[0].Object.Object["data"] = data.Draw(t, "given")
		capture := s.Steps[4]
		s.Steps = append([]scenario.Step{capture}, rapid.Permutation(s.Steps).Draw(t, "steps")[:8]...)
		for i := range s.Steps {
			s.Steps[i].Name = awkwardText.Draw(t, "step")
			switch verb := s.Steps[i].Verb.(type) {
			case step.Apply:
				verb.Manifests[0].Object.Object["spec"] = data.Draw(t, "spec")
			case step.Expect:
				verb.Match = map[string]any{"spec": data.Draw(t, "match")}
				s.Steps[i].Verb = verb
			case step.ExpectMail:
				verb.Mail.Text = awkwardText.Draw(t, "text")
				s.Steps[i].Verb = verb
			case step.Mock:
				verb.Replies[0].JSON = data.Draw(t, "json")
			}
		}
		survivesTravel(t, s)
	})
}

func FuzzParse(f *testing.F) {
	f.Add(everything(f))
	f.Add(heading + "cases: [{a: 1}]\nx-a: &a {object: a/b}\nsteps:\n- expect: {<<: *a, match: {b: '${a}'}}\n- apply: [" + configMap + "]\n")
	for text := range silentSlips {
		f.Add(heading + text)
	}
	for text := range strings.SplitSeq(everything(f), "\n  - ") {
		f.Add(heading + "steps:\n  - " + text)
	}
	file := filepath.Join(f.TempDir(), "s.yaml")
	f.Fuzz(func(t *testing.T, text string) {
		if strings.Contains(text, "..") || strings.Contains(text, "${env") || absolutePath.MatchString(text) {
			return // It could name manifests outside the empty folder.
		}
		scenarios, err := scenario.Parse(file, []byte(text))
		for _, s := range scenarios {
			if err == nil && len(s.Steps) != len(s.Source.Get("steps").Each()) {
				t.Fatal("a step is lost")
			}
			if s.Warnings = nil; err == nil && s.Source.Get("cases") == nil {
				survivesTravel(t, s)
			}
		}
	})
}

var absolutePath = regexp.MustCompile(`(?s)(apply|given).*[\s"'\[,:][/\\]`)

func encodeUTF16(text string, order binary.AppendByteOrder) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(text)) {
		encoded = order.AppendUint16(encoded, unit)
	}
	return string(encoded)
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	clean := everything(t)
	windows := strings.ReplaceAll(clean, "\n", "\r\n")
	compact, err := yaml.YAMLToJSON([]byte(clean))
	if err != nil {
		t.Fatal(err)
	}
	indented, err := json.MarshalIndent(json.RawMessage(compact), "", "\t")
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range map[string]string{
		"CRLF":                   windows,
		"CR":                     strings.ReplaceAll(clean, "\n", "\r"),
		"byte-order mark":        "\uFEFF" + windows,
		"UTF-16 from PowerShell": encodeUTF16("\uFEFF"+windows, binary.LittleEndian),
		"UTF-16, big-endian":     encodeUTF16("\uFEFF"+clean, binary.BigEndian),
		"JSON":                   string(compact),
		"JSON with tabs":         string(indented),
		"JSON from Python":       strings.NewReplacer("😀", `\ud83d\ude00`, "/", `\/`).Replace(string(compact)),
		"empty documents":        "%YAML 1.1\n---\n# none\n---\n" + clean + "...\n---\n",
		"YAML 1.2":               "%YAML 1.2\n---\n" + clean,
		"comments":               strings.ReplaceAll(clean, "}\n", "}\t# why: because\n\n# more\n"),
		"anchors and merge keys": "x-web: &web {object: foo/web, cascade: orphan}\n" +
			strings.Replace(clean, "{object: foo/web, cascade: foreground}", "{cascade: foreground, <<: *web}", 1),
	} {
		t.Run(name, func(t *testing.T) {
			if diff := cmp.Diff(parse(t, clean), parse(t, text), meaning); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func BenchmarkParse(b *testing.B) {
	content := []byte(everything(b))
	for b.Loop() {
		if _, err := scenario.Parse("s.yaml", content); err != nil {
			b.Fatal(err)
		}
	}
}
