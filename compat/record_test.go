//go:build record

package compat

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var releaseName = flag.String("release", "", "the name to record the source under")

// folderInStack finds the folders of source files in the stacks that controllers log.
var folderInStack = regexp.MustCompile(`\\t/[^\\]*/([^/\\]+:\d+)`)

// TestRecord freezes what the source and its command are today. `make record-release` runs it.
func TestRecord(t *testing.T) {
	release := filepath.Join("testdata/releases", *releaseName)
	if _, err := os.Stat(release); err == nil {
		t.Fatalf("%s exists: give RELEASE a new name", release)
	}
	dir := copyOf(t, inputs)
	write := func(name string, content []byte) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o755))
		check(os.WriteFile(filepath.Join(dir, name), content, 0o644))
	}

	write("api.txt", listAPI(publicPackages(), nil).text())
	flags := listing{}
	listCommand(t, flags, nil)
	write("command.txt", flags.text())
	for _, file := range shippedCRDs() {
		write("crds/"+filepath.Base(file), must(os.ReadFile(file)))
	}
	for _, name := range filesIn(source + "/scenarios") {
		if filepath.Ext(name) != ".go" {
			write("scenarios/"+name, must(os.ReadFile(filepath.Join(source, "scenarios", name))))
		}
	}
	in(filepath.Join(dir, "operator"), "init").exits(t, 0)
	for _, tc := range reported {
		report := in(dir, strings.Fields(tc.args+" --json -")...).exits(t, tc.code).stdout
		write(reportFile("", tc.name), []byte(folderInStack.ReplaceAllString(report, `\t$1`)))
	}
	check(os.RemoveAll(filepath.Join(dir, "operator/bin")))

	for _, name := range filesIn(inputs) {
		check(os.Remove(filepath.Join(dir, name)))
	}
	for _, name := range filesIn(dir) {
		content := must(os.ReadFile(filepath.Join(dir, name)))
		for _, path := range []string{dir, must(filepath.Abs(source)), must(os.UserHomeDir()) + "/"} {
			if bytes.Contains(content, []byte(path)) {
				t.Fatalf("%s holds the path %s, which is this machine's", name, path)
			}
		}
	}
	for _, name := range filesIn(dir) {
		check(os.MkdirAll(filepath.Dir(filepath.Join(release, name)), 0o755))
		check(os.WriteFile(filepath.Join(release, name), must(os.ReadFile(filepath.Join(dir, name))), 0o644))
	}
}

func filesIn(dir string) (names []string) {
	check(fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}))
	return names
}
