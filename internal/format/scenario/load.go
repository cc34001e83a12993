package scenario

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Limits of one scenario, and of all that one file grows to once its cases and manifests are in.
const (
	MaxSteps  = 5_000
	MaxCases  = 1_000
	MaxValues = 1_000_000
)

// Load reads the scenarios in files, and in folders and below them. The error lists every mistake.
// What could be read is returned even so, for lint to check further, and must not be run.
func Load(paths ...string) ([]*Scenario, error) {
	var all collection
	type counts struct{ found, others int }
	read := map[string]counts{}
	var bystanders []string
	for _, path := range paths {
		files, isFolder, err := yamlfile.Files(nil, path)
		if err != nil {
			all.mistakes.Include(Position{}, err)
			continue
		}
		found, others := 0, 0
		for _, file := range files {
			key, err := filepath.Abs(file)
			if err != nil {
				key = file
			}
			if _, repeated := read[key]; !repeated {
				scenarios, objects := all.readFile(file, isFolder)
				read[key] = counts{scenarios, objects}
			}
			found, others = found+read[key].found, others+read[key].others
		}
		switch {
		case found > 0:
		case !isFolder && others > 0:
			// A shell's *.yaml names the project file and manifests too.
			bystanders = append(bystanders, path)
		default:
			all.noScenarios(path)
		}
	}
	if len(all.scenarios) == 0 && all.mistakes.Err() == nil {
		for _, path := range bystanders {
			all.noScenarios(path)
		}
		if len(paths) == 0 {
			return nil, errors.New("no scenario file or folder was named")
		}
	}
	return all.finish()
}

// Parse is Load for the content of one file. Manifest paths are relative to file.
func Parse(file string, content []byte) ([]*Scenario, error) {
	var all collection
	if found, _ := all.parse(file, content); found == 0 {
		all.noScenarios(file)
	}
	return all.finish()
}

// collection gathers the scenarios of several files.
type collection struct {
	scenarios []*Scenario
	mistakes  yamlfile.Mistakes
}

func (c *collection) noScenarios(path string) {
	c.mistakes.Add(Position{File: path}, "no scenarios here: one begins with %q and %q", "apiVersion: "+APIVersion, "kind: Scenario")
}

// readFile returns how many of a file's documents are scenarios, good or bad, and how many are
// objects of other kinds.
func (c *collection) readFile(file string, inFolder bool) (found, others int) {
	content, err := yamlfile.ReadFile(nil, file, yamlfile.Handwritten)
	if err != nil {
		c.mistakes.Include(Position{}, err)
		return 1, 0
	}
	if text := string(yamlfile.UTF8(content)); !meantAsScenario(file, text) {
		if strings.Contains(text, "apiVersion") && strings.Contains(text, "metadata") {
			return 0, 1
		}
		if inFolder {
			return 0, 0
		}
	}
	return c.parse(file, content)
}

func (c *collection) parse(file string, content []byte) (found, others int) {
	documents, err := yamlfile.Parse(file, content, yamlfile.Handwritten)
	if err != nil {
		c.mistakes.Include(Position{File: file}, err)
		found++
	}
	reader := &Reader{Mistakes: &c.mistakes, folder: filepath.Dir(file), manifests: map[string]manifestFile{}}
	var rest []*yamlfile.Node
	before := len(c.scenarios)
	for _, document := range documents {
		nodes := []*yamlfile.Node{document}
		if slices.ContainsFunc(document.Items, isScenario) {
			nodes = document.Items
		}
		for _, node := range nodes {
			if isScenario(node) {
				c.scenarios = append(c.scenarios, reader.scenarios(node)...)
				found++
			} else if rest = append(rest, node); node.Get("kind") != nil {
				others++
			}
		}
	}
	if len(c.scenarios) > before || slices.ContainsFunc(rest, holdsSteps) {
		var warnings []yamlfile.Mistake
		for _, node := range rest {
			warnings = append(warnings, reader.refuseIgnored(node)...)
		}
		for _, s := range c.scenarios[before:] {
			s.Warnings = warnings
		}
		found = max(found, 1)
	}
	return found, others
}

// finish checks that names tell the scenarios of one file, and of one controller, apart.
func (c *collection) finish() ([]*Scenario, error) {
	byName := map[string][]*Scenario{}
	for _, s := range c.scenarios {
		index := slices.IndexFunc(byName[s.Name], func(other *Scenario) bool {
			return other.At.File == s.At.File || slices.Equal(other.Controllers, s.Controllers)
		})
		if index < 0 {
			byName[s.Name] = append(byName[s.Name], s)
		} else if s.Name != "" {
			c.mistakes.Add(s.Source.Locate(s.At, "name"), "duplicate name %q, first used at %s", s.Name, byName[s.Name][index].At)
		}
	}
	return c.scenarios, c.mistakes.Err()
}
