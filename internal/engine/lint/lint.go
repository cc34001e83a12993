// Package lint finds the mistakes in a scenario that show only against its controllers: kinds,
// fields and mocks that do not exist, and objects that break their CRD. It starts nothing.
package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
	"github.com/rehearse/rehearse/internal/launch/operator"
)

// Scenarios lists every mistake once, in the order of their places, together with those in
// earlier, such as the error of scenario.Load. The scenarios may be ones that Load complained of.
func Scenarios(all []*scenario.Scenario, operators map[string]*operator.Operator, earlier ...error) error {
	var mistakes yamlfile.Mistakes
	for _, err := range earlier {
		mistakes.Include(scenario.Position{}, err)
	}
	sets := map[string]*controllerSet{}
	for _, s := range all {
		key := strings.Join(s.Controllers, "\x00")
		if sets[key] == nil {
			sets[key] = newControllerSet(s.Controllers, operators)
		}
		l := &Linter{Mistakes: &mistakes, controllerSet: sets[key], api: sets[key].api, scenario: s, existing: map[kube.Key]bool{}}
		l.controllers(operators)
		l.run()
	}
	return mistakes.Err()
}

// Scenario lists the mistakes of one scenario.
func Scenario(s *scenario.Scenario, operators map[string]*operator.Operator) []error {
	return yamlfile.Split(Scenarios([]*scenario.Scenario{s}, operators))
}

// Step returns the mistakes in the names, fields and CEL of a step that no file holds as it is: one that is
// told in Go, or whose variables have just got their values. Kinds and mocks that are not known are left to
// the run.
func Step(earlier []scenario.Step, step scenario.Step, catalog *kube.Catalog, schemas *kinds.Kinds) error {
	l := &Linter{
		Mistakes: &yamlfile.Mistakes{}, controllerSet: &controllerSet{}, api: &api{catalog: catalog, kinds: schemas}, existing: map[kube.Key]bool{}, Acted: true,
		scenario: &scenario.Scenario{Backends: []string{"cluster"}},
	}
	// The name of a rejected object may be impossible.
	for _, other := range earlier {
		if other.Rejected != nil {
			other.Verb.(Verb).Lint(l, other)
		}
	}
	l.Mistakes = &yamlfile.Mistakes{}
	step.Verb.(Verb).Lint(l, step)
	return l.Err()
}

// Linter walks one scenario from its first step to its last.
type Linter struct {
	*yamlfile.Mistakes
	*controllerSet
	scenario *scenario.Scenario
	// api grows with each CRD that the scenario applies.
	api *api
	// existing is true for the objects that steps have named and did not make, and false for those they made.
	existing map[kube.Key]bool
	// rejected are the objects whose writes the server must refuse.
	rejected []kube.Key
	// onPrevious holds the controllers that later steps upgrade.
	onPrevious []*operator.Operator
	// Acted says that an earlier step has acted.
	Acted bool
}

func (l *Linter) controllers(operators map[string]*operator.Operator) {
	s := l.scenario
	for i, name := range s.Controllers {
		at := s.At
		if written := s.Source.Get("controller").Each(); i < len(written) {
			at = written[i].At
		}
		if operators[name] == nil && name != "" {
			l.Add(at, "%s", yamlfile.Unknown("controller", name, slices.Sorted(maps.Keys(operators))))
		} else if slices.Index(s.Controllers, name) < i {
			l.Add(at, "the controller %s is named twice", name)
		}
	}
}

func (l *Linter) run() {
	s := l.scenario
	l.startOnPrevious()
	l.variables(s.Source.Get("env"))
	l.variables(s.Source.Get("args"))
	for _, manifest := range s.Given {
		l.manifest(manifest, given, nil)
	}
	for _, step := range s.Steps {
		if l.Full() {
			return
		}
		l.variables(step.Source)
		step.Verb.(Verb).Lint(l, step)
		l.Acted = l.Acted || step.Acts()
	}
	l.simulated()
	l.waivers()
}

// variables checks what the loader could not: the names of mocks, of kinds and of the environment.
func (l *Linter) variables(source *yamlfile.Node) {
	source.Walk("", func(_ string, node *yamlfile.Node) {
		for _, name := range vars.Names(node.Text) {
			if mock, isMock := scenario.MockOf(name); isMock {
				l.mock(node.At, mock)
			} else if object, isUID := strings.CutPrefix(name, "uid:"); isUID {
				ref, _ := scenario.ParseRef(object) // The loader has checked it.
				l.Kind(node.At, ref.Kind)
			} else if _, _, err := vars.Env(name); len(l.scenario.Backends) == 0 {
				// One that names its backends may be skipped on this machine, and so need nothing of it.
				l.Include(node.At, err)
			}
		}
	})
}

// Unsettled reports whether text is missing after an earlier mistake, or known only in a run.
func Unsettled(text string) bool { return text == "" || strings.Contains(text, "${") }
