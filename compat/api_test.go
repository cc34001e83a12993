package compat

import (
	"go/ast"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// publicPackages loads every package of the module that another module can import.
func publicPackages() []*types.Package {
	dependOnSource()
	var paths []string
	for line := range strings.Lines(string(goTool(source, "list", "-f", `{{if and .GoFiles (ne .Name "main")}}{{.ImportPath}}{{end}}`, "./..."))) {
		if path := strings.TrimSpace(line); !slices.Contains(strings.Split(path, "/"), "internal") {
			paths = append(paths, path)
		}
	}
	compiled := map[string]string{}
	for line := range strings.Lines(string(goTool(source, append([]string{"list", "-export", "-f", "{{.ImportPath}} {{.Export}}"}, paths...)...))) {
		path, file, _ := strings.Cut(strings.TrimSpace(line), " ")
		compiled[path] = file
	}
	loader := importer.ForCompiler(token.NewFileSet(), "gc", func(path string) (io.ReadCloser, error) { return os.Open(compiled[path]) })
	var packages []*types.Package
	for _, path := range paths {
		packages = append(packages, must(loader.Import(path)))
	}
	return packages
}

func TestTheGoAPIIsKept(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release string) {
		released := readListing(t, filepath.Join(release, "api.txt"))
		failOn(t, released.lostIn(listAPI(publicPackages(), released)))
	})
}

// sampleAPI is an internal package and a public one.
const sampleAPI = `package inner
type Job struct { Name string; Limit Span; Next *Job; private int }
type Span int64
func (Job) Run(times int) error { return nil }
type Engine interface { Start(Span) }
---
package rehearse
import "inner"
type Task = inner.Job
type Driver = inner.Engine
type Store interface { Get(key string) []byte }
type Options struct { Seed int ` + "`json:\"seed\"`" + ` }
const Key = "example.com/key"
func Open(path string, tasks ...Task) (*Options, error) { return nil, nil }
`

type onePackage struct{ *types.Package }

func (p onePackage) Import(string) (*types.Package, error) { return p.Package, nil }

func compileSample(text string) []*types.Package {
	var last *types.Package
	for text := range strings.SplitSeq(text, "---\n") {
		files := token.NewFileSet()
		file := must(parser.ParseFile(files, "sample.go", text, 0))
		path := module
		if last == nil {
			path += "/internal/" + file.Name.Name
		}
		last = must((&types.Config{Importer: onePackage{last}}).Check(path, files, []*ast.File{file}, nil))
	}
	return []*types.Package{last}
}

func TestBreaksOfAnAPIAreToldFromOtherChanges(t *testing.T) {
	released := listAPI(compileSample(sampleAPI), nil)
	for name, tc := range map[string]struct {
		edits []string
		want  string
	}{
		"internal names change":              {[]string{"inner", "moved", "Job", "Work", "Span", "Length", "private", "own"}, ""},
		"a parameter is renamed":             {[]string{"path string", "file string", "[]byte", "[]uint8"}, ""},
		"a field is added":                   {[]string{"Name string;", "Name, Note string;"}, ""},
		"a hidden type gets an alias":        {[]string{"type Task", "type Length = inner.Span\ntype Task"}, ""},
		"a second alias is added":            {[]string{"type Task", "type Chore = inner.Job\ntype Task"}, ""},
		"a closed interface grows":           {[]string{"Start(Span)", "Start(Span); Stop()"}, ""},
		"a function goes":                    {[]string{"func Open", "func open"}, "rehearse.Open: func"},
		"a parameter is added":               {[]string{"path string", "path string, strict bool"}, "rehearse.Open: func"},
		"a variadic becomes a slice":         {[]string{"...Task", "[]Task"}, "rehearse.Open: func"},
		"a field behind an alias goes":       {[]string{"Name string;", ""}, "rehearse.Task.Name: field string"},
		"a field behind an alias is retyped": {[]string{"Name string", "Name []string"}, "field string (now: field []string)"},
		"a hidden type is retyped":           {[]string{"Span int64", "Span string"}, "rehearse.Task.Limit<1>: defined as int64"},
		"a method behind an alias goes":      {[]string{") Run(", ") Play("}, "rehearse.Task.Run: method"},
		"a method needs a pointer":           {[]string{"(Job)", "(*Job)"}, "rehearse.Task.Run: needs no pointer"},
		"an open interface grows":            {[]string{"[]byte }", "[]byte; Close() }"}, "rehearse.Store: implemented by {Get}"},
		"an open interface is closed":        {[]string{"[]byte }", "[]byte; own() }"}, "rehearse.Store: implemented by {Get}"},
		"a struct can no longer be a key":    {[]string{"private int", "private []int"}, "rehearse.Task: comparable"},
		"a constant changes":                 {[]string{"com/key", "org/key"}, "rehearse.Key: value"},
		"a field's name in JSON changes":     {[]string{`"seed"`, `"salt"`}, "rehearse.Options.Seed: in JSON seed"},
	} {
		t.Run(name, func(t *testing.T) {
			wantBreak(t, released.lostIn(listAPI(compileSample(edited(t, sampleAPI, tc.edits...)), released)), tc.want)
		})
	}
}
