//go:build envtest

package differential

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

type behaviour struct {
	file, name string
	// differs says why the fake is known to answer otherwise.
	differs string
	steps   []step
}

type step struct {
	text, verb, target, body string
	options                  map[string]string
}

func (s step) has(option string) bool {
	_, found := s.options[option]
	return found
}

func parseStep(text string) step {
	s := step{text: text, options: map[string]string{}}
	word := func() (word string) {
		word, text, _ = strings.Cut(text, " ")
		return word
	}
	s.verb, s.target = word(), word()
	for strings.HasPrefix(text, "@") {
		name, value, _ := strings.Cut(word()[1:], "=")
		s.options[name] = value
	}
	s.body = text
	return s
}

func loadBehaviours() ([]*behaviour, error) {
	files, err := filepath.Glob("testdata/behaviours/*.txt")
	if err != nil {
		return nil, err
	}
	var all []*behaviour
	for _, file := range files {
		content, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		var current *behaviour
		for line := range strings.Lines(strings.ReplaceAll(string(content), "\n ", " ")) {
			line = strings.TrimSpace(line)
			name, starts := strings.CutPrefix(line, "=== ")
			why, differs := strings.CutPrefix(line, "differs: ")
			switch {
			case line == "" || line[0] == '#':
			case starts:
				current = &behaviour{file: strings.TrimSuffix(filepath.Base(file), ".txt"), name: name}
				all = append(all, current)
			case current == nil:
				return nil, fmt.Errorf("%s: %q belongs to no behaviour", file, line)
			case differs:
				current.differs = strings.Join(strings.Fields(why), " ")
			default:
				current.steps = append(current.steps, parseStep(line))
			}
		}
	}
	return all, nil
}
