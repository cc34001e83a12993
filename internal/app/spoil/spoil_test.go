package spoil

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/rehearse/rehearse"
	"github.com/rehearse/rehearse/controllers/builtin"
	"github.com/rehearse/rehearse/controllers/faulty"
)

var (
	count = flag.Int("spoil.count", 150, "how many spoilt scenarios to run")
	seed  = flag.Uint64("spoil.seed", 1, "decides the mistakes")
)

// neverThere marks a line that expects the absence of something that the run has nothing like. No
// tool could tell one spelling of it from another, so a silent pass is counted, and fails no test.
const neverThere = "# never there"

type outcome string

const (
	refused     outcome = "refused"
	failed      outcome = "failed"
	warned      outcome = "warned"
	sameMeaning outcome = "same meaning"
	silent      outcome = "silent"
)

// slip makes one mistake, and returns the text with the line as it was and as it became.
func slip(random *rand.Rand, text string) (spoilt, before, after string) {
	lines := strings.SplitAfter(text, "\n")
	for {
		n := random.IntN(len(lines) - 1)
		line := lines[n]
		code, _, _ := strings.Cut(line, " #")
		i := random.IntN(len(code))
		inWord := unicode.IsLetter(rune(line[i]))
		letter := string(rune('a' + random.IntN(26)))
		changed := line
		switch sort := random.IntN(16); {
		case sort == 0:
			changed = "---\n" + line
		case sort < 8 && line[i] == ' ':
			changed = line[:i] + line[i+1:]
		case sort < 8 || !inWord:
		case sort < 10:
			changed = line[:i] + line[i+1:]
		case sort < 12:
			changed = line[:i] + letter + line[i+1:]
		case sort < 14:
			changed = line[:i] + letter + line[i:]
		case unicode.IsLetter(rune(line[i+1])):
			changed = line[:i] + line[i+1:i+2] + line[i:i+1] + line[i+2:]
		}
		if changed != line {
			lines[n] = changed
			return strings.Join(lines, ""), strings.TrimSpace(line), strings.TrimSpace(changed)
		}
	}
}

// play loads, lints and runs a file on the fake. It returns silent for a pass with no warning.
func play(t *testing.T, controllers []rehearse.Controller, path, text string) (outcome, string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	// The folder is named, and not the file, since that is where a file could be passed over.
	runner, err := rehearse.Suite{Paths: []string{filepath.Dir(path)}, Controllers: controllers}.Open(t.Context())
	if err != nil {
		if strings.Contains(err.Error(), "no scenarios here") {
			t.Errorf("beside other scenarios, this file would be passed over:\n%s", text)
		}
		return refused, err.Error()
	}
	defer func() {
		if err := runner.Close(); err != nil {
			t.Error(err)
		}
	}()
	for _, each := range runner.Scenarios() {
		switch result := runner.Run(t.Context(), each); {
		case result.Verdict == rehearse.Fail || result.Verdict == rehearse.Error:
			return failed, result.Report
		case len(result.Findings) > 0:
			return warned, result.Report
		}
	}
	return silent, ""
}

func controllers(t *testing.T) []rehearse.Controller {
	t.Helper()
	catalogue, err := faulty.Catalogue()
	if err != nil {
		t.Fatal(err)
	}
	needsWaiver := catalogue[slices.IndexFunc(catalogue, func(entry faulty.Entry) bool { return entry.Name == "timestamp" })]
	return append(builtin.Controllers(), *needsWaiver.Faulty)
}

func TestNoSpoiltScenarioPassesInSilence(t *testing.T) {
	controllers, path := controllers(t), filepath.Join(t.TempDir(), "spoilt.yaml")
	files, err := filepath.Glob("testdata/*.yaml")
	if err != nil || len(files) == 0 {
		t.Fatalf("no scenarios: %v", err)
	}
	var originals []string
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		if got, report := play(t, controllers, path, string(text)); got != silent {
			t.Fatalf("%s must pass with no warning:\n%s", file, report)
		}
		originals = append(originals, string(text))
	}
	random, counts := rand.New(rand.NewPCG(*seed, 0)), map[outcome]int{}
	for i := range *count {
		original := originals[i%len(originals)]
		spoilt, before, after := slip(random, original)
		got, _ := play(t, controllers, path, spoilt)
		if got == silent && meansTheSame(t, original, spoilt) {
			got = sameMeaning
		}
		if counts[got]++; got == silent {
			report := t.Errorf
			if strings.Contains(before, neverThere) {
				report = t.Logf
			}
			report("%s passes in silence with\n\t%s\nfor\t%s", files[i%len(files)], after, before)
		}
	}
	summary := fmt.Sprintf("%d spoiled", *count)
	for _, each := range []outcome{refused, failed, warned, sameMeaning, silent} {
		summary += fmt.Sprintf(", %d %s", counts[each], each)
	}
	t.Log(summary)
}
