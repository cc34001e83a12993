package lint

import (
	"maps"
	"slices"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/format/mock"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Verb is the part of a step that the linter needs.
type Verb interface {
	Lint(l *Linter, step scenario.Step)
}

// Schema returns the schema of a kind, or nil if there is none.
func (l *Linter) Schema(resource kube.Resource) *kinds.Schema { return l.api.schema(resource) }

// Controller checks the name of one of the scenario's controllers, which may be empty.
func (l *Linter) Controller(at scenario.Position, name string) {
	if l.Complete && name != "" && !slices.Contains(l.scenario.Controllers, name) {
		l.Add(at, "in this scenario: %s", yamlfile.Unknown("controller", name, l.scenario.Controllers))
	}
}

// Fields checks the fields under one key of a step.
func (l *Linter) Fields(step scenario.Step, key string, schema *kinds.Schema, fields map[string]any, use match.Use) {
	if len(fields) == 0 {
		return
	}
	for _, problem := range unmeant(step.Rejected, match.Problems(schema, fields, use)) {
		l.Add(step.Locate(append([]string{key}, problem.Path...)...), "%s", problem.Message)
	}
}

func (l *Linter) mock(at scenario.Position, name string) (definition mock.Definition, known bool) {
	definition, known = l.Mocks[name]
	if !known && l.Complete && !Unsettled(name) {
		l.Add(at, "%s", yamlfile.Unknown("mock", name, slices.Sorted(maps.Keys(l.Mocks))))
	}
	return definition, known
}

// Route checks the names of a mock and of one of its routes.
func (l *Linter) Route(mockAt scenario.Position, name string, routeAt scenario.Position, route string) (known bool) {
	definition, known := l.mock(mockAt, name)
	if known && !Unsettled(route) && !slices.Contains(definition.Routes, route) {
		l.Add(routeAt, "the mock %s: %s", name, yamlfile.Unknown("route", route, definition.Routes))
	}
	return slices.Contains(definition.Routes, route)
}
