// Package gobuild builds a Go program into Rehearse's cache, with a runtime whose clock package
// bridge can take over. Left alone, the program keeps real time.
package gobuild

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/rehearse/rehearse/internal/base/cachedir"
	"github.com/rehearse/rehearse/internal/base/tool"
)

// Source names a main package.
type Source struct {
	// Package is a folder, a package of a required module, or package@version.
	Package string
	// Dir is the absolute path that Package is found from.
	Dir string
	// Flags are for go build.
	Flags []string
}

// Program is a built Source.
type Program struct {
	Path string
	// Unpatched says why it can only keep real time, as the end of a sentence about it.
	Unpatched string
}

// Build brings the program in the cache up to date.
func Build(ctx context.Context, source Source) (Program, error) {
	if _, err := exec.LookPath("go"); err != nil {
		return Program{}, fmt.Errorf("building %s needs Go in PATH", source.Package)
	}
	progress := announce(ctx, source.Package)
	defer progress.end()
	program, err := build(ctx, source, progress)
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if err != nil {
		return Program{}, fmt.Errorf("building %s: %w", source.Package, err)
	}
	return program, nil
}

func build(ctx context.Context, source Source, progress *progress) (program Program, err error) {
	dir, target, published, err := locate(ctx, source)
	if err != nil {
		return program, err
	}
	t, err := findToolchain(ctx, dir, published)
	if err != nil {
		return program, err
	}
	flags := source.Flags
	if strings.Contains(t.GOFLAGS, "-mod=mod") || published && strings.Contains(t.GOFLAGS, "-mod=vendor") {
		flags = slices.Concat([]string{"-mod=readonly"}, flags)
	}
	folder, _, err := cachedir.Find("go/program-" + digest(slices.Concat([]string{dir, target, t.GOROOT, t.GOFLAGS}, flags)...))
	if err != nil {
		return program, err
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return program, err
	}
	lock := flock.New(folder + ".lock")
	defer func() { _ = lock.Close() }()
	if _, err := lock.TryLockContext(ctx, 200*time.Millisecond); err != nil {
		return program, err
	}
	overlay, root, err := t.overlay(ctx)
	var unfit misfit
	if err != nil && !errors.As(err, &unfit) {
		return program, err
	}
	// Flags may name files, which can change.
	built := stamp{folder: folder}
	if published && len(source.Flags) == 0 {
		if built.inputs, err = t.inputs(overlay); err != nil {
			return program, err
		}
	}
	if program.Path = built.program(); program.Path != "" {
		return program, nil
	}
	name, err := t.programName(ctx, flags, target)
	if err == nil {
		err = built.remove()
	}
	if err != nil {
		return program, err
	}
	program.Path = filepath.Join(folder, name)
	compile := func(t toolchain, more ...string) error {
		return progress.run(t.command(ctx, slices.Concat([]string{"build", "-v"}, flags, more)...))
	}

	if unfit == "" {
		patched := t
		patched.GOROOT = root
		if err = compile(patched, "-overlay", overlay, "-o", program.Path, target); err == nil {
			return program, built.write(name)
		} else if compile(patched, "-overlay", overlay, "net") == nil {
			return program, err
		}
		unfit = misfit(fmt.Sprintf("is built with a %s whose runtime does not compile with the virtual clock", t.GOVERSION))
	}
	program.Unpatched = string(unfit)
	return program, compile(t, "-o", program.Path, target)
}

// locate returns the folder to run Go in, and what to ask it for there. A published package has
// all of its source in the module cache.
func locate(ctx context.Context, source Source) (dir, target string, published bool, err error) {
	if info, err := os.Stat(source.Dir); err != nil || !info.IsDir() {
		return "", "", false, fmt.Errorf("there is no folder %s", source.Dir)
	}
	path := source.Package
	if !filepath.IsAbs(path) {
		path = filepath.Join(source.Dir, path)
	}
	switch info, err := os.Stat(path); {
	case err == nil && info.IsDir():
		return path, ".", false, nil // it may be in a module of its own
	case err == nil && filepath.Ext(path) == ".go":
		return filepath.Dir(path), "./" + filepath.Base(path), false, nil
	case filepath.IsAbs(source.Package) || strings.HasPrefix(source.Package, "."):
		return "", "", false, fmt.Errorf("there is no folder %s", path)
	}
	target, wanted, versioned := strings.Cut(source.Package, "@")
	if !versioned {
		return source.Dir, target, false, nil
	}
	dir, err = requiringModule(ctx, target, wanted)
	return dir, target, true, err
}

// requiringModule makes a module that requires a package and nothing else. Unlike go install, this
// also serves for a module with replace directives, which it ignores.
func requiringModule(ctx context.Context, target, wanted string) (string, error) {
	get := func(dir string) error {
		command := tool.Command(ctx, "go", "get", "--", target+"@"+wanted)
		command.Dir, command.Env = dir, append(os.Environ(), "GOWORK=off")
		_, err := tool.Output(command)
		return err
	}
	fresh := false
	dir, err := cachedir.Fill(ctx, "go/module-"+digest(target, wanted), io.Discard, func(dir string) error {
		fresh = true
		// Go raises this version to the one that the package's module asks for.
		if err := os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module program\n\ngo 1.21\n"), 0o644); err != nil {
			return err
		}
		return get(dir)
	})
	if err != nil || fresh {
		return dir, err
	}
	// A name such as latest, or a branch, may have moved.
	if required, _ := os.ReadFile(filepath.Join(dir, "go.mod")); !slices.Contains(strings.Fields(string(required)), wanted) {
		err = get(dir)
	}
	return dir, err
}

// toolchain is the Go that a folder's module is built with, which Go may have downloaded.
type toolchain struct {
	GOROOT, GOVERSION, GOMODCACHE, GOFLAGS string
	dir                                    string
	env                                    []string
	// settings is all that go env printed.
	settings string
}

func findToolchain(ctx context.Context, dir string, published bool) (toolchain, error) {
	t := toolchain{dir: dir}
	if published {
		t.env = []string{"GOWORK=off"} // the user's workspace does not hold the module that requires it
	}
	command := tool.Command(ctx, "go", "env", "-json", "GOROOT", "GOVERSION", "GOMODCACHE", "GOFLAGS",
		"GOEXPERIMENT", "GOFIPS140", "GOAMD64", "GOARM64", "CGO_ENABLED", "CC")
	command.Dir = dir
	command.Env = append(command.Environ(), t.env...)
	printed, err := tool.Output(command)
	if err != nil {
		return t, err
	}
	t.settings = printed
	err = json.Unmarshal([]byte(printed), &t)
	return t, err
}

// command builds for this machine, whatever the caller's GOOS and GOARCH are.
func (t toolchain) command(ctx context.Context, args ...string) *exec.Cmd {
	command := tool.Command(ctx, filepath.Join(t.GOROOT, "bin", "go"), args...)
	command.Dir = t.dir
	command.Env = slices.Concat(command.Environ(), t.env, []string{"GOROOT=" + t.GOROOT, "GOTOOLCHAIN=local", "GOOS=", "GOARCH="})
	return command
}

func (t toolchain) programName(ctx context.Context, flags []string, target string) (string, error) {
	printed, err := tool.Output(t.command(ctx, slices.Concat([]string{"list", "-find", "-json=Name,ImportPath"}, flags, []string{target})...))
	if err != nil {
		return "", err
	}
	var found struct{ Name, ImportPath string }
	switch {
	case json.NewDecoder(strings.NewReader(printed)).Decode(&found) != nil || strings.Count(printed, `"ImportPath"`) != 1:
		return "", errors.New("it must name exactly one package")
	case found.Name != "main":
		return "", fmt.Errorf("it is package %s; name the one that has func main", found.Name)
	case strings.HasSuffix(target, ".go"):
		return filepath.Base(t.dir), nil
	}
	return filepath.Base(found.ImportPath), nil
}
