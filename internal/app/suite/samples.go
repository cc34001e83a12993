package suite

import (
	"os"
	"path/filepath"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// usualSamples is where kubebuilder keeps them.
const usualSamples = "config/samples"

// Fields returns what the project file says about the fields of a scenario's specs.
func (g *Group) Fields(story *scenario.Scenario) (all []project.Field) {
	for _, name := range story.Controllers {
		if declared := g.project.Controllers[name]; declared != nil {
			all = append(all, declared.Fields...)
		}
	}
	return all
}

// Samples returns the sample objects of a scenario's controllers. They are only suggestions, so a file that
// cannot be read is passed over. Those that the project file names have been checked.
func (g *Group) Samples(story *scenario.Scenario) (all []*kube.Object) {
	for _, name := range story.Controllers {
		declared := g.project.Controllers[name]
		if declared == nil {
			continue
		}
		paths := declared.Samples
		if paths == nil {
			paths = []string{usualSamples}
		}
		for _, path := range paths {
			files, _, _ := yamlfile.Files(nil, inProject(g.project, path))
			for _, file := range files {
				objects, _ := yamlfile.Objects(nil, file)
				for _, object := range objects {
					all = append(all, object.Object)
				}
			}
		}
	}
	return all
}

func inProject(p *project.Project, path string) string {
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(p.Dir, path)
}

func checkSamples(p *project.Project, declared *project.Controller) error {
	var mistakes yamlfile.Mistakes
	for i, node := range declared.Source.Get("samples").Each() {
		if objects, err := yamlfile.Objects(nil, inProject(p, declared.Samples[i])); err != nil {
			mistakes.Include(node.At, err)
		} else if len(objects) == 0 {
			mistakes.Add(node.At, "samples: %s holds no object", declared.Samples[i])
		}
	}
	return mistakes.Err()
}

// InFolder returns the scenarios of a folder, whether or not they were selected, so that what is made from them is
// the same in every command. It leaves out saved replays, which pin a seed, and files with mistakes.
func InFolder(folder string) (all []*scenario.Scenario) {
	entries, _ := os.ReadDir(folder) // A scenario has been read from it.
	for _, entry := range entries {
		if slices.Contains([]string{".yaml", ".yml", ".json"}, filepath.Ext(entry.Name())) && entry.Type().IsRegular() {
			if found, err := scenario.Load(filepath.Join(folder, entry.Name())); err == nil {
				all = append(all, slices.DeleteFunc(found, func(s *scenario.Scenario) bool { return s.Seed != nil })...)
			}
		}
	}
	return all
}
