package recording

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

var notInFileNames = regexp.MustCompile(`[^a-z0-9]+`)

// heading has a digest of the rest of a file, which tells an edited one from one that may be replaced.
func heading(rest []byte) []byte {
	return fmt.Appendf(nil, "# Recorded by rehearse drive, and replaced by the next recording unless edited. %.6x\n", sha256.Sum256(rest))
}

// write saves a scenario in a folder. It takes a number if its name is in taken, or would replace anything but an
// earlier recording.
func write(dir string, story *scenario.Scenario, taken []string) (path string, err error) {
	const longestName = 100
	numbered := *story
	stem := strings.Trim(notInFileNames.ReplaceAllString(strings.ToLower(story.Name), "-"), "-")
	if stem = stem[:min(len(stem), longestName)]; stem == "" || stem == "rehearse" {
		stem = strings.TrimSuffix("test-"+stem, "-") // rehearse.yaml is a project file.
	}
	path = filepath.Join(dir, stem+".yaml")
	for n := 2; slices.Contains(taken, path) || !isReplaceable(path); n++ {
		path, numbered.Name = filepath.Join(dir, fmt.Sprintf("%s-%d.yaml", stem, n)), fmt.Sprintf("%s (%d)", story.Name, n)
	}
	text, err := scenario.Marshal(&numbered)
	if err != nil {
		return "", err
	}
	return path, os.WriteFile(path, append(heading(text), text...), 0o666)
}

// isReplaceable is true of a path that cannot be looked at, since writing it will say why.
func isReplaceable(path string) bool {
	if info, err := os.Lstat(path); err != nil {
		return true
	} else if !info.Mode().IsRegular() {
		return false
	}
	text, _ := os.ReadFile(path)
	_, rest, _ := bytes.Cut(text, []byte("\n"))
	return bytes.HasPrefix(text, heading(rest))
}

// reread returns a scenario as `run` would load it from its file, or its mistakes.
func (s *source) reread(story *scenario.Scenario) (*scenario.Scenario, error) {
	dir, err := os.MkdirTemp("", "rehearse-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	path, err := write(dir, story, nil)
	if err != nil {
		return nil, err
	}
	stories, err := scenario.Load(path)
	if err := lint.Scenarios(stories, s.Operators, err); err != nil {
		return nil, yamlfile.WithoutPlaces(err)
	}
	return stories[0], nil
}
