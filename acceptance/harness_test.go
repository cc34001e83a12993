//go:build acceptance

package acceptance

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/rehearse/rehearse"

// checkout is the top of the repository, and bin a folder in PATH for what the tests install.
var checkout, bin string

func TestMain(m *testing.M) {
	// The tests mostly wait. Side by side they also keep the cores busy, which must change no verdict.
	_ = flag.Set("test.parallel", "4")
	code := 1
	if err := prepare(); err != nil {
		fmt.Fprintln(os.Stderr, err)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(bin)
	os.Exit(code)
}

func prepare() (err error) {
	if checkout, err = filepath.Abs(".."); err != nil {
		return err
	}
	if bin, err = os.MkdirTemp("", "acceptance-"); err != nil {
		return err
	}
	if output, err := exec.Command("go", "build", "-o", bin, "../cmd/rehearse", "./testdata/database").CombinedOutput(); err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return errors.Join(os.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH")), os.Setenv("GOBIN", bin),
		os.Setenv("DATABASE_OPERATOR", filepath.Join(bin, "database")), os.Unsetenv("GITHUB_ACTIONS"), os.Unsetenv("MAKEFLAGS"))
}

// workspace is a user's folder, outside the checkout.
type workspace struct {
	testing.TB
	dir string
	env []string
}

// newWorkspace starts as a copy of a folder of testdata, or with "" empty.
func newWorkspace(t testing.TB, from string) *workspace {
	t.Helper()
	w := &workspace{TB: t, dir: t.TempDir()}
	if from != "" {
		w.must(os.CopyFS(w.dir, os.DirFS(filepath.Join("testdata", from))))
	}
	return w
}

func (w *workspace) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *workspace) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(w.dir, name)
}

func (w *workspace) read(name string) string {
	w.Helper()
	text, err := os.ReadFile(w.path(name))
	w.must(err)
	return string(text)
}

func (w *workspace) write(name, text string) {
	w.Helper()
	w.must(errors.Join(os.MkdirAll(filepath.Dir(w.path(name)), 0o755), os.WriteFile(w.path(name), []byte(text), 0o644)))
}

func (w *workspace) replace(name, old, replacement string) {
	w.Helper()
	w.contains(w.read(name), old)
	w.write(name, strings.Replace(w.read(name), old, replacement, 1))
}

func (w *workspace) contains(text string, parts ...string) {
	w.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			w.Fatalf("%q is missing from:\n%s", part, text)
		}
	}
}

// exits runs a command that must end with that code, and returns what it printed.
func (w *workspace) exits(code int, words ...string) string {
	w.Helper()
	command := exec.CommandContext(w.Context(), words[0], words[1:]...)
	command.Dir = w.dir
	command.Env = append(command.Environ(), w.env...)
	output, err := command.CombinedOutput()
	if command.ProcessState.ExitCode() != code {
		w.Fatalf("%s: want exit %d, got %v:\n%s", strings.Join(words, " "), code, err, output)
	}
	return string(output)
}

func (w *workspace) do(words ...string) string {
	w.Helper()
	return w.exits(0, words...)
}

// asModule makes the folder a Go module with the checkout's dependencies, at the same versions, so
// that Kubernetes need not be compiled again.
func (w *workspace) asModule(name string) {
	w.Helper()
	w.write("go.mod", strings.Replace(w.read(filepath.Join(checkout, "go.mod")), module, name, 1))
	w.write("go.sum", w.read(filepath.Join(checkout, "go.sum")))
}

// report is the part of --json that the tests read.
type report struct {
	Results []struct {
		Verdict  string
		Clock    string
		Runs     int
		Findings []struct {
			Check, Severity, Message string
			Replay                   *struct{ File string }
		}
	}
	text string
}

// rehearse runs the command, which must end with that code.
func (w *workspace) rehearse(code int, args ...string) (r report) {
	w.Helper()
	file := filepath.Join(w.TempDir(), "report.json")
	r.text = w.exits(code, slices.Concat([]string{"rehearse"}, args, []string{"--json", file})...)
	w.must(json.Unmarshal([]byte(w.read(file)), &r))
	return r
}

// passes requires that `rehearse run` gives so many results, and that none is a skip.
func (w *workspace) passes(results int, args ...string) string {
	w.Helper()
	r, passed := w.rehearse(0, append([]string{"run"}, args...)...), 0
	for _, result := range r.Results {
		if result.Verdict == "pass" {
			passed++
		}
	}
	if passed != results || len(r.Results) != results {
		w.Fatalf("want %d passes:\n%s", results, r.text)
	}
	return r.text
}

// errors lists each error finding as "CHECK: MESSAGE".
func (r report) errors() string {
	var lines []string
	for _, result := range r.Results {
		for _, finding := range result.Findings {
			if finding.Severity == "error" {
				lines = append(lines, finding.Check+": "+finding.Message)
			}
		}
	}
	return strings.Join(lines, "\n")
}

// blocks returns the fenced blocks of one language in a page of the docs.
func (w *workspace) blocks(page, language string) (blocks []string) {
	w.Helper()
	fence := regexp.MustCompile("(?s)```" + language + "\n(.*?)```")
	for _, match := range fence.FindAllStringSubmatch(w.read(filepath.Join(checkout, "docs", page)), -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}
