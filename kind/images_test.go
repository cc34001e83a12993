package kind_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// The node image that Rehearse builds serves nginx under any tag, so a test can pass there with an
// image that nobody can pull.
func TestWhatRunsOnKindNamesOnlyPublicImages(t *testing.T) {
	public := []string{"nginx:latest", "nginx:1.28-alpine", "nginx:1.29-alpine"}
	neverPulled := []string{
		"scratch", "foo-controller:dev", "foo-runtime:dev", "mailgun-controller:dev", "rehearse-scenarios:dev",
		"task",           // of a Job that stays suspended
		"no-such-node:1", // must be missing
	}
	// An image is named by a YAML key, by a Dockerfile, or in Go by a string of the form NAME:TAG.
	reference := regexp.MustCompile(`(?m)(?:\bimage: +["']?|^FROM +)([a-z][\w./:@-]*)|"([a-z][a-z0-9./-]*:\w[\w.-]*)"`)
	named := map[string]bool{}
	for _, file := range filesUsedOnKind(t) {
		content, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range reference.FindAllStringSubmatch(string(content), -1) {
			image := match[1] + match[2]
			if named[image] = true; !slices.Contains(public, image) && !slices.Contains(neverPulled, image) {
				t.Errorf("%s names the image %s; if anyone can pull it, list it here and in docs/backends.md", file, image)
			}
		}
	}
	for _, image := range slices.Concat(public, neverPulled) {
		if !named[image] {
			t.Errorf("no file was found to name %s", image)
		}
	}
}

// filesUsedOnKind returns the tests that carry the kind tag, and what they run.
func filesUsedOnKind(t *testing.T) []string {
	used := regexp.MustCompile(`^(scenarios|examples|controllers/(foo|mailgun)/config)/.*\.yaml$|^(examples/.*|controllers)/Dockerfile$`)
	tagged := regexp.MustCompile(`^//go:build .*\bkind\b`)
	files := []string{
		"../internal/backend/simulator/cases_test.go", "../controllers/foo/internal/desired/deployment.go", "../controllers/foo/testdata/webhook.yaml",
	}
	err := fs.WalkDir(os.DirFS(".."), ".", func(path string, entry fs.DirEntry, err error) error {
		file := filepath.Join("..", path)
		switch {
		case err != nil:
		case entry.IsDir() && path != "." && strings.HasPrefix(entry.Name(), "."):
			return fs.SkipDir
		case used.MatchString(path):
			files = append(files, file)
		case strings.HasSuffix(path, "_test.go"):
			var content []byte
			if content, err = os.ReadFile(file); tagged.Match(content) {
				files = append(files, file)
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return files
}
