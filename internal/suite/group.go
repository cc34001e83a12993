package suite

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/rehearse/rehearse/internal/executable"
	"github.com/rehearse/rehearse/internal/inprocess"
	"github.com/rehearse/rehearse/internal/operator"
	"github.com/rehearse/rehearse/internal/project"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/yamlfile"
)

// Group holds the controllers in use by the scenarios of one project. Two projects may give one
// name to different controllers.
type Group struct {
	// ProjectFile is empty for scenarios that have none.
	ProjectFile string
	// Quiet is the project's setting for engine.Config.
	Quiet     time.Duration
	Operators map[string]*operator.Operator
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
			return nil, errors.New(source.unknown(name))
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

func (s *source) unknown(name string) string {
	message := yamlfile.Unknown("controller", name, s.names())
	if s.project.Path == "" {
		message += " (no " + project.FileName + " was found to declare it)"
	}
	return message
}

// cast applies the substitutes. It returns the scenarios whose controllers all exist, and the names
// of those controllers.
func (s *source) cast(stories []*scenario.Scenario, mistakes *yamlfile.Mistakes) (castable []*scenario.Scenario, names []string) {
	known := s.names()
	for _, story := range stories {
		complete := true
		for _, written := range story.Controllers {
			switch name := s.substitute(written); {
			case slices.Contains(known, name):
				continue
			case name != written:
				mistakes.Add(yamlfile.Position{}, "the substitute for %s: %s", written, s.unknown(name))
			default:
				mistakes.Add(story.Source.Locate(story.At, "controller"), "%s", s.unknown(name))
			}
			complete = false
		}
		if !complete {
			continue
		}
		if s.rename(story); len(sortedSet(story.Controllers)) < len(story.Controllers) {
			mistakes.Add(story.Source.Locate(story.At, "controller"), "a controller is named twice: %v", story.Controllers)
			continue
		}
		castable, names = append(castable, story), append(names, story.Controllers...)
	}
	return castable, sortedSet(names)
}

func (s *source) substitute(name string) string { return cmp.Or(s.substitutes[name], name) }

// rename changes the scenario itself, so that a replay saved from it names the controller that ran.
// It copies what it changes, which the cases of a scenario may share.
func (s *source) rename(story *scenario.Scenario) {
	story.Controllers, story.Steps = slices.Clone(story.Controllers), slices.Clone(story.Steps)
	for i, name := range story.Controllers {
		story.Controllers[i] = s.substitute(name)
	}
	for i := range story.Steps {
		step := &story.Steps[i]
		for _, lifecycle := range []**scenario.Lifecycle{&step.Restart, &step.Stop, &step.Start} {
			if *lifecycle != nil {
				renamed := **lifecycle
				renamed.Controller = s.substitute(renamed.Controller)
				*lifecycle = &renamed
			}
		}
		if step.Fault != nil {
			renamed := *step.Fault
			renamed.When.Controller = s.substitute(renamed.When.Controller)
			step.Fault = &renamed
		}
	}
}

func (s *source) resolve(ctx context.Context, names []string) (*Group, error) {
	group := &Group{ProjectFile: s.project.Path, Quiet: s.project.Quiet, Operators: map[string]*operator.Operator{}}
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
