package suite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/engine/lint"
	"github.com/rehearse/rehearse/internal/format/project"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/launch/executable"
	"github.com/rehearse/rehearse/internal/launch/inprocess"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Group holds the controllers in use by the scenarios of one project. Two projects may give one
// name to different controllers.
type Group struct {
	// ProjectFile is empty for scenarios that have none.
	ProjectFile string
	// Quiet is the project's setting for engine.Config.
	Quiet     time.Duration
	Operators map[string]*operator.Operator
	project   *project.Project
}

// Resolve loads the named controllers with no scenario at hand. With no names, it loads all that
// the config's project file declares.
func Resolve(ctx context.Context, config Config, names []string) (*Group, error) {
	source, err := config.open(config.ProjectFile)
	if err != nil {
		return nil, err
	}
	if len(names) == 0 {
		names = slices.Sorted(maps.Keys(source.project.Controllers))
	}
	for _, name := range names {
		if !slices.Contains(source.names(), name) {
			return nil, source.unknown(name)
		}
	}
	return source.resolve(ctx, names)
}

// source is where the controllers of one project come from.
type source struct {
	project     *project.Project
	substitutes map[string]string
	// functions holds the Go controllers that the project does not override.
	functions map[string]inprocess.Controller
}

func (c Config) open(file string) (*source, error) {
	s := &source{project: &project.Project{}, substitutes: c.Substitutes, functions: map[string]inprocess.Controller{}}
	if file != "" {
		var err error
		if s.project, err = project.Load(file); err != nil {
			return nil, err
		}
	}
	for _, controller := range c.Builtin {
		s.functions[controller.Name] = controller
	}
	for name, declared := range s.project.Controllers {
		delete(s.functions, name)
		if c.Built {
			declared.Build = nil
		}
	}
	for _, controller := range c.Controllers {
		s.functions[controller.Name] = controller
	}
	return s, nil
}

func (s *source) names() []string {
	return sortedSet(slices.AppendSeq(slices.Collect(maps.Keys(s.functions)), maps.Keys(s.project.Controllers)))
}

func (s *source) unknown(name string) error {
	return errors.New(yamlfile.Unknown("controller", name, s.names()))
}

// load applies the substitutes to scenarios, loads the controllers that they name, and lints them.
func (s *source) load(ctx context.Context, stories []*scenario.Scenario) (*Group, error) {
	known := s.names()
	var inUse []string
	var advice error
	for _, story := range stories {
		for _, written := range story.Controllers {
			switch name := s.substitute(written); {
			case slices.Contains(known, name):
				inUse = append(inUse, name)
			case name != written:
				return nil, fmt.Errorf("the substitute for %s: %w", written, s.unknown(name))
			case name != "" && s.project.Path == "" && suggest.Closest(name, known) == "":
				advice = fmt.Errorf("no %s lies in or above %s, to declare %s", project.FileName, filepath.Dir(story.At.File), name)
			}
		}
		s.rename(story)
	}
	group, err := s.resolve(ctx, sortedSet(inUse))
	if err != nil {
		return nil, err
	}
	// The controllers that were not loaded are there for lint to suggest.
	offered := map[string]*operator.Operator{}
	for _, name := range known {
		offered[name] = group.Operators[name]
	}
	earlier := []error{advice}
	for name, loaded := range group.Operators {
		if _, isFunction := s.functions[name]; !isFunction {
			declared := s.project.Controllers[name]
			earlier = append(earlier, lint.Setup(loaded, declared.Source.Locate(declared.At, "setup"), stories, offered),
				lint.Fields(loaded, declared.Fields), checkSamples(s.project, declared))
		}
	}
	return group, lint.Scenarios(stories, offered, earlier...)
}

func (s *source) substitute(name string) string { return cmp.Or(s.substitutes[name], name) }

// rename changes the scenario itself, so that a replay saved from it names the controller that ran.
func (s *source) rename(story *scenario.Scenario) {
	story.Controllers = scenario.Each(story.Controllers, s.substitute)
	story.Steps = scenario.Each(story.Steps, func(step scenario.Step) scenario.Step { return step.Renamed(s.substitute) })
}

func (s *source) resolve(ctx context.Context, names []string) (*Group, error) {
	group := &Group{project: s.project, ProjectFile: s.project.Path, Quiet: s.project.Quiet, Operators: map[string]*operator.Operator{}}
	var declared []string
	var problems []error
	for _, name := range names {
		controller, isFunction := s.functions[name]
		if !isFunction {
			declared = append(declared, name)
			continue
		}
		// A Go controller can call the project's mocks too.
		if mocks := maps.Clone(s.project.Mocks); len(mocks) > 0 {
			maps.Copy(mocks, controller.Mocks)
			controller.Mocks = mocks
		}
		loaded, err := inprocess.Load(controller)
		group.Operators[name], problems = loaded, append(problems, err)
	}
	if declared != nil {
		loaded, err := executable.Operators(ctx, s.project, declared)
		maps.Copy(group.Operators, loaded)
		problems = append(problems, err)
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return group, nil
}
