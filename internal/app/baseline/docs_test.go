package baseline_test

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/rehearse/rehearse/internal/app/baseline"
)

func TestTheManualsExampleOpens(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/command.md")
	if err != nil {
		t.Fatal(err)
	}
	example := regexp.MustCompile("apiVersion: rehearse/v1\nkind: Baseline\n[^`]*").Find(manual)
	file := filepath.Join(t.TempDir(), "known.yaml")
	if err := os.WriteFile(file, example, 0o600); err != nil || example == nil {
		t.Fatal("no example was written:", err)
	}
	if _, err := baseline.Open(file, baseline.Options{}); err != nil {
		t.Error(err)
	}
}
