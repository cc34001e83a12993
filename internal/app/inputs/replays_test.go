package inputs

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/rehearse/rehearse/internal/history/verdict"
)

func TestAReplayNeverChangesAnInput(t *testing.T) {
	t.Setenv("SHOP_TOKEN", "sesame-42")
	out := t.TempDir()
	input := filepath.Join(out, "a-alive-01.yaml")
	if err := os.WriteFile(input, []byte("edited"), 0o644); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ scenario, file, text, want string }{
		{"a", "a-alive-01.yaml", "edited", "a-alive-01.yaml"},
		{"a", "a-alive-01.yaml", "found", "a-alive-01-2.yaml"},
		{"a", "a-alive-01.yaml", "found again", "a-alive-01-2.yaml"},
		{"b [W=sesame-42]", "b-w-sesame-42-alive-02.yaml", "found", "alive-02.yaml"},
	} {
		result := SaveReplays(func() *Files { return Named(input) }, out, func(out string) verdict.Result {
			file := filepath.Join(out, c.file)
			if err := errors.Join(os.MkdirAll(out, 0o755), os.WriteFile(file, []byte(c.text), 0o644)); err != nil {
				t.Fatal(err)
			}
			return verdict.Result{Scenario: c.scenario, Findings: []verdict.Finding{{Check: "alive", Replay: &verdict.Replay{File: file}}}}
		})
		saved := result.Findings[0].Replay.File
		if text, _ := os.ReadFile(saved); saved != filepath.Join(out, c.want) || string(text) != c.text {
			t.Errorf("%+v: saved %q as %s", c, text, saved)
		}
	}
	entries, _ := os.ReadDir(out)
	if text, _ := os.ReadFile(input); string(text) != "edited" || len(entries) != 3 {
		t.Errorf("the input holds %q, and the folder %v", text, entries)
	}
}
