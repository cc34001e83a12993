package compat

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	source = ".."
	// inputs are files that every release has taken. They are added to, and never changed.
	inputs = "testdata/inputs"
)

var command = flag.String("command", "", "the absolute path of a built rehearse, to test in place of the source's")

func TestMain(m *testing.M) {
	flag.Parse()
	dir := must(os.MkdirTemp("", "rehearse-compat-"))
	defer os.RemoveAll(dir)
	if *command == "" {
		*command = filepath.Join(dir, "rehearse")
		goTool(source, "build", "-buildvcs=false", "-ldflags=-s -w", "-o", *command, "./cmd/rehearse")
	}
	m.Run()
}

// dependOnSource makes go test forget a cached pass when the source changes. It tracks only the
// files and folders that a running test opens, and these tests import none of the product.
var dependOnSource = sync.OnceFunc(func() {
	check(fs.WalkDir(os.DirFS(source), ".", func(name string, entry fs.DirEntry, err error) error {
		if name == ".git" && entry.IsDir() {
			return fs.SkipDir
		}
		return err
	}))
})

func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func goTool(dir string, args ...string) []byte {
	tool := exec.Command("go", args...)
	tool.Dir, tool.Stderr = dir, os.Stderr
	return must(tool.Output())
}

// forEachRelease runs a subtest for each recorded release, with its folder.
func forEachRelease(t *testing.T, test func(t *testing.T, release string)) {
	t.Parallel()
	releases := must(filepath.Glob("testdata/releases/*"))
	if len(releases) == 0 {
		t.Fatal("no release is recorded")
	}
	for _, release := range releases {
		t.Run(filepath.Base(release), func(t *testing.T) { test(t, release) })
	}
}

// copyOf returns one folder with copies of what these hold, for commands that write.
func copyOf(t *testing.T, dirs ...string) string {
	copied := must(filepath.EvalSymlinks(t.TempDir()))
	for _, dir := range dirs {
		check(os.CopyFS(copied, os.DirFS(dir)))
	}
	return copied
}

// A call is one use of the command.
type call struct {
	dir       string
	env, args []string
}

type outcome struct {
	code           int
	stdout, stderr string
}

func (o outcome) String() string {
	return fmt.Sprintf("exit code %d\n%s%s", o.code, o.stdout, o.stderr)
}

func (c call) prepare(t *testing.T) *exec.Cmd {
	dependOnSource()
	process := exec.CommandContext(t.Context(), *command, c.args...)
	process.Args[0] = "rehearse" // Reports repeat it.
	process.Dir = c.dir
	process.Env = slices.Concat(process.Environ(),
		[]string{"REHEARSE_NO_DOWNLOAD=1", "GITHUB_ACTIONS=", "JOB_COMPLETION_INDEX=", "NO_COLOR="}, c.env)
	return process
}

func (c call) run(t *testing.T) outcome {
	t.Helper()
	var stdout, stderr bytes.Buffer
	process := c.prepare(t)
	process.Stdout, process.Stderr = &stdout, &stderr
	if err := process.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		t.Fatal(err)
	}
	return outcome{process.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// exits runs the call, and ends the test unless it has this exit code.
func (c call) exits(t *testing.T, code int) outcome {
	t.Helper()
	got := c.run(t)
	if got.code != code {
		t.Fatalf("rehearse %s: want exit code %d, got %s", strings.Join(c.args, " "), code, got)
	}
	return got
}

func in(dir string, args ...string) call { return call{dir: dir, args: args} }

func (c call) with(env ...string) call {
	c.env = slices.Concat(c.env, env)
	return c
}
