package gobuild

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func project(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, text := range files {
		path := filepath.Join(dir, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(text), 0o644)); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func TestMistakesAreNamed(t *testing.T) {
	dir := project(t, map[string]string{
		"go.mod":         "module example.com/shop\n\ngo 1.26\n",
		"api/api.go":     "package api\n",
		"broken/main.go": "package main\n\nfunc main() { missing() }\n",
	})
	for name, want := range map[string]string{
		"./cmd":                   "there is no folder " + filepath.Join(dir, "cmd"),
		"./api":                   "it is package api; name the one that has func main",
		"example.com/shop/broken": "main.go:3:15: undefined: missing",
		"example.com/other":       "no required module provides package example.com/other",
	} {
		_, err := Build(t.Context(), Source{Package: name, Dir: dir})
		if err == nil || !strings.HasPrefix(err.Error(), "building "+name+": ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", name, err, want)
		}
	}
}

func TestAnotherGoIsAMisfit(t *testing.T) {
	changed := project(t, map[string]string{"src/runtime/time.go": "package runtime\n"})
	for goVersion, want := range map[string]string{
		"go1.25.3":               "needs go1.26 or go1.27",
		"devel go1.28-abcdef":    "needs go1.26 or go1.27",
		"go1.26.1 X:nocoverage":  "runtime/time.go is not as the virtual clock expects",
		"go1.27.0-custom-vendor": "runtime/time.go is not as the virtual clock expects",
	} {
		if _, err := patch(changed, goVersion); !errors.As(err, new(misfit)) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v, want %q", goVersion, err, want)
		}
	}
}
