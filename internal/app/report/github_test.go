package report

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestAnnotationsPastGitHubsLimitAreListedInANotice(t *testing.T) {
	annotator, commands := GitHub{Tally: &Tally{}}, ""
	for line := 1; line <= 12; line++ {
		at := scenario.Position{File: "a.yaml", Line: line}
		commands += annotator.Mistake(at, fmt.Sprintf("mistake %d\nin detail", line))
		if line <= 10 {
			commands += annotator.annotation(verdict.SeverityWarning, at, "story", "a warning")
		}
		if line == 10 && annotator.LeftOut() != "" {
			t.Error("a notice, though everything has its annotation")
		}
	}
	if strings.Count(commands, "::error ") != 10 || strings.Count(commands, "::warning ") != 10 {
		t.Errorf("want 10 errors and 10 warnings:\n%s", commands)
	}
	const want = "::notice title=rehearse::2 more without an annotation, since GitHub keeps 10 errors and 10 warnings of a step:" +
		"%0Aa.yaml:11: error: rehearse: mistake 11%0Aa.yaml:12: error: rehearse: mistake 12\n"
	if got, again := annotator.LeftOut(), annotator.LeftOut(); got != want || again != "" {
		t.Errorf("got %q, and then %q", got, again)
	}
}

func TestALongAnnotationSaysThatItWasCut(t *testing.T) {
	for message, cut := range map[string]bool{
		strings.Repeat("%", 4096): false, strings.Repeat("é", 4096): false, strings.Repeat("x", 4097): true,
		strings.Repeat("😀", 2049): true, "x" + strings.Repeat("😀", 2049): true,
	} {
		_, text, _ := strings.Cut(strings.TrimSuffix(GitHub{}.Mistake(scenario.Position{}, message), "\n"), "rehearse::")
		text = strings.NewReplacer("%25", "%", "%0A", "\n").Replace(text)
		kept, said := strings.CutSuffix(text, "\n(cut here; the log has the rest)")
		if length := len(utf16.Encode([]rune(text))); length > 4096 || length < 4095 || said != cut || !strings.HasPrefix(message, kept) {
			t.Errorf("%.5s…: %d units that end in %q", message, length, text[len(text)-50:])
		}
	}
}
