// Command typecheck finds compile errors in a program's own packages for another system. It skips the
// function bodies of dependencies, and so takes seconds where a build takes minutes.
//
// usage: typecheck GOOS GOARCH PACKAGE
package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// listed is a package as go list gives it.
type listed struct {
	ImportPath, Dir string
	GoFiles         []string
	ImportMap       map[string]string
	Module          struct{ Main bool }
}

// importer serves one package from those already checked.
type importer struct {
	checked map[string]*types.Package
	renamed map[string]string
}

func (i importer) Import(path string) (*types.Package, error) {
	if other, renamed := i.renamed[path]; renamed {
		path = other
	}
	if i.checked[path] == nil {
		return nil, fmt.Errorf("%s was not listed", path)
	}
	return i.checked[path], nil
}

func main() {
	log.SetFlags(0)
	if len(os.Args) != 4 {
		log.Fatal("usage: typecheck GOOS GOARCH PACKAGE")
	}
	if err := typecheck(os.Args[1], os.Args[2], os.Args[3]); err != nil {
		log.Fatal(err)
	}
}

func typecheck(system, architecture, target string) error {
	list := exec.Command("go", "list", "-deps", "-json=ImportPath,Dir,GoFiles,ImportMap,Module", target)
	list.Env, list.Stderr = append(os.Environ(), "GOOS="+system, "GOARCH="+architecture, "CGO_ENABLED=0"), os.Stderr
	printed, err := list.Output()
	if err != nil {
		return err
	}
	checked, positions, own := map[string]*types.Package{"unsafe": types.Unsafe}, token.NewFileSet(), 0
	// A package is listed after those that it imports.
	for decoder := json.NewDecoder(bytes.NewReader(printed)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			return err
		}
		if checked[p.ImportPath] != nil {
			continue
		}
		files := make([]*ast.File, len(p.GoFiles))
		for i, name := range p.GoFiles {
			if files[i], err = parser.ParseFile(positions, filepath.Join(p.Dir, name), nil, parser.SkipObjectResolution); err != nil {
				return err
			}
		}
		config := types.Config{Importer: importer{checked, p.ImportMap}, IgnoreFuncBodies: !p.Module.Main, Sizes: types.SizesFor("gc", architecture)}
		if checked[p.ImportPath], err = config.Check(p.ImportPath, positions, files, nil); err != nil {
			return err
		}
		if p.Module.Main {
			own++
		}
	}
	log.Printf("%d packages have no type errors on %s/%s", own, system, architecture)
	return nil
}
