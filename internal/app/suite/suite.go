// Package suite gathers what a run needs from the user's files: the selected scenarios, linted, and
// the controllers that they name.
package suite

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"

	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/launch/executable"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
)

// Config says which scenarios to load, and where their controllers come from.
type Config struct {
	Paths []string
	// ProjectFile serves every scenario. With none, each has the nearest one above it, if any.
	ProjectFile string
	// Controllers come before those of a project file, and Builtin after them.
	Controllers, Builtin []inprocess.Controller
	// Substitutes maps a controller's name in scenarios to that of the one to run in its place.
	Substitutes map[string]string
	// Names select a scenario by its whole name, or else by a part of it.
	Names []string
	// A scenario must have one of Tags, if there are any, and none of SkipTags.
	Tags, SkipTags []string
	// Built leaves out the projects' builds, which another process has run.
	Built bool
}

// Suite is a set of scenarios that are ready to run.
type Suite struct {
	// Scenarios are in the order of their files.
	Scenarios []*scenario.Scenario
	Groups    []*Group
	groupOf   map[*scenario.Scenario]*Group
}

// GroupOf returns the controllers of one of the suite's scenarios.
func (s *Suite) GroupOf(story *scenario.Scenario) *Group { return s.groupOf[story] }

// Digest is equal for suites of equal scenarios, wherever their files lie.
func (s *Suite) Digest() (string, error) {
	hash := sha256.New()
	for _, story := range s.Scenarios {
		text, err := scenario.Marshal(story)
		if err != nil {
			return "", err
		}
		hash.Write(text)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:8]), nil
}

// Load reads, selects and lints scenarios. Its error lists every mistake, and is bad input unless
// it is an *executable.CommandError.
func Load(ctx context.Context, config Config) (*Suite, error) {
	var mistakes yamlfile.Mistakes
	all, err := scenario.Load(config.Paths...)
	mistakes.Include(yamlfile.Position{}, err)
	selected, filterErr := config.choose(all)
	if err == nil && filterErr != nil {
		return nil, filterErr
	}

	suite := &Suite{Scenarios: selected, groupOf: map[*scenario.Scenario]*Group{}}
	var known []string
	for _, story := range all {
		known = append(known, story.Controllers...)
	}
	files, members := config.byProject(selected)
	for _, file := range files {
		source, err := config.open(file)
		if err != nil {
			mistakes.Include(yamlfile.Position{}, err)
			continue
		}
		known = append(known, source.names()...)
		group, err := source.load(ctx, members[file])
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		if errors.As(err, new(*executable.CommandError)) {
			return nil, err
		}
		mistakes.Include(yamlfile.Position{}, err)
		suite.Groups = append(suite.Groups, group)
		for _, story := range members[file] {
			suite.groupOf[story] = group
		}
	}
	if err := mistakes.Err(); err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(config.Substitutes)) {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("nothing to substitute: %s", yamlfile.Unknown("controller", name, sortedSet(known)))
		}
	}
	return suite, nil
}

// CheckNames refuses Go controllers that share a name, as one would hide the other.
func CheckNames(controllers []inprocess.Controller) error {
	for i, controller := range controllers {
		if slices.ContainsFunc(controllers[:i], func(other inprocess.Controller) bool { return other.Name == controller.Name }) {
			return fmt.Errorf("two of the Controllers are named %q", controller.Name)
		}
	}
	return nil
}

// byProject groups scenarios by their project file, which is "" for those that have none.
func (c Config) byProject(stories []*scenario.Scenario) (files []string, members map[string][]*scenario.Scenario) {
	members = map[string][]*scenario.Scenario{}
	found := map[string]string{}
	for _, story := range stories {
		file, dir := c.ProjectFile, filepath.Dir(story.At.File)
		if file == "" {
			if _, searched := found[dir]; !searched {
				found[dir] = project.Find(dir)
			}
			file = found[dir]
		}
		if members[file] == nil {
			files = append(files, file)
		}
		members[file] = append(members[file], story)
	}
	return files, members
}

func sortedSet(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
