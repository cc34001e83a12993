// Package internal_test holds the folders below it to the layout that docs/architecture.md describes.
package internal_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/rehearse/rehearse"

// layers are in the order in which imports point.
var layers = []string{"app", "explore", "engine", "check", "launch", "backend", "history", "format", "base"}

func layerOf(folder string) int {
	top, _, _ := strings.Cut(folder, "/")
	return slices.Index(layers, top)
}

// sources lists the Go files below this folder, tests and their data aside.
func sources(t *testing.T) (files []string) {
	t.Helper()
	err := fs.WalkDir(os.DirFS("."), ".", func(file string, _ fs.DirEntry, err error) error {
		if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") && !strings.Contains(file, "testdata/") {
			files = append(files, file)
		}
		return err
	})
	if err != nil || len(files) == 0 {
		t.Fatal("found no source:", err)
	}
	return files
}

func TestImportsPointDown(t *testing.T) {
	for _, file := range sources(t) {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, parser.ImportsOnly)
		if err != nil || layerOf(file) < 0 {
			t.Fatalf("%s is in no layer, or does not parse: %v", file, err)
		}
		for _, spec := range parsed.Imports {
			imported, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			if ours && layerOf(strings.TrimPrefix(imported, "/internal/")) < layerOf(file) {
				t.Errorf("%s imports %s, which is public or in a higher layer", file, spec.Path.Value)
			}
		}
	}
}

func TestTheArchitecturePageNamesEveryFolder(t *testing.T) {
	page, err := os.ReadFile("../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	missing := map[string]bool{}
	for _, file := range sources(t) {
		folder := path.Dir(file)
		if !strings.Contains(string(page), "`"+path.Base(folder)+"`") && !missing[folder] {
			missing[folder] = true
			t.Errorf("docs/architecture.md does not name %s", folder)
		}
	}
}
