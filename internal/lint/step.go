package lint

import (
	"maps"
	"slices"
	"strconv"

	"github.com/rehearse/rehearse/internal/kinds"
	"github.com/rehearse/rehearse/internal/match"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/yamlfile"
)

func (l *linter) step(step scenario.Step) {
	switch {
	case step.Apply != nil:
		for _, manifest := range step.Apply {
			l.manifest(manifest, applied, step.Rejected)
		}
	case step.Patch != nil:
		l.patch(step)
	case step.Delete != nil:
		l.ref(step, &step.Delete.Object)
	case step.Expect != nil:
		l.expect(step)
	case step.ExpectGone != nil:
		l.ref(step, step.ExpectGone)
	case step.ExpectEvent != nil:
		l.ref(step, step.ExpectEvent.Object)
	case step.ExpectCalls != nil:
		l.route(step.Locate("mock"), step.ExpectCalls.Mock, step.Locate("route"), step.ExpectCalls.Route)
		l.fields(step, "match", nil, step.ExpectCalls.Match, match.AsMatch)
	case step.ExpectMail != nil:
		if l.complete && !slices.ContainsFunc(slices.Collect(maps.Values(l.mocks)), func(mock mock.Definition) bool { return mock.Mail }) {
			l.Add(step.At, "expectMail needs a mock of type mailgun, and the scenario's controllers have none")
		}
	case step.Capture != nil:
		if resource, _ := l.ref(step, &step.Capture.Object); !unsettled(step.Capture.Path) {
			l.Include(step.Locate("path"), match.ValidatePath(l.api.schema(resource), step.Capture.Path))
		}
	case step.Mock != nil:
		l.script(step)
	case step.Fault != nil:
		l.fault(step)
	}
	for _, lifecycle := range [...]*scenario.Lifecycle{step.Restart, step.Stop, step.Start} {
		if lifecycle != nil {
			l.member(step.Locate("controller"), lifecycle.Controller)
		}
	}
}

func (l *linter) member(at scenario.Position, name string) {
	if l.complete && name != "" && !slices.Contains(l.scenario.Controllers, name) {
		l.Add(at, "in this scenario: %s", yamlfile.Unknown("controller", name, l.scenario.Controllers))
	}
}

// fields checks the fields under one key of a step.
func (l *linter) fields(step scenario.Step, key string, schema *kinds.Schema, fields map[string]any, use match.Use) {
	if len(fields) == 0 {
		return
	}
	for _, problem := range unmeant(step.Rejected, match.Problems(schema, fields, use)) {
		l.Add(step.Locate(append([]string{key}, problem.Path...)...), "%s", problem.Message)
	}
}

func (l *linter) expect(step scenario.Step) {
	expect := step.Expect
	resource, _ := l.ref(step, &expect.Object)
	l.ref(step, expect.OwnedBy)
	schema := l.api.schema(resource)
	l.fields(step, "match", schema, expect.Match, match.AsMatch)
	for i, expression := range expect.CEL {
		if expression != "" {
			l.Include(step.Locate("cel", strconv.Itoa(i)), match.ValidateCEL(schema, expression))
		}
	}
	if expect.Unchanged && !l.acted {
		l.Add(step.Locate("unchanged"), "unchanged compares with the time before the last acting step, and none comes before this one")
	}
}

func (l *linter) mock(at scenario.Position, name string) (definition mock.Definition, known bool) {
	definition, known = l.mocks[name]
	if !known && l.complete && !unsettled(name) {
		l.Add(at, "%s", yamlfile.Unknown("mock", name, slices.Sorted(maps.Keys(l.mocks))))
	}
	return definition, known
}

func (l *linter) route(mockAt scenario.Position, name string, routeAt scenario.Position, route string) (known bool) {
	definition, known := l.mock(mockAt, name)
	if known && !unsettled(route) && !slices.Contains(definition.Routes, route) {
		l.Add(routeAt, "the mock %s: %s", name, yamlfile.Unknown("route", route, definition.Routes))
	}
	return slices.Contains(definition.Routes, route)
}

// script tries the replies on a spare copy of the mock.
func (l *linter) script(step scenario.Step) {
	script := step.Mock
	valid := !slices.ContainsFunc(script.Replies, func(reply scenario.Reply) bool { return reply.Validate() != nil })
	if l.route(step.Locate("name"), script.Name, step.Locate("route"), script.Route) && valid {
		l.Include(step.At, l.mocks[script.Name].New().Script(script.Route, script.Replies))
	}
}

func (l *linter) fault(step scenario.Step) {
	when := step.Fault.When
	l.member(step.Locate("when", "controller"), when.Controller)
	l.route(step.Locate("when", "mock"), when.Mock, step.Locate("when", "route"), when.Route)
	resource, known := l.kind(step.Locate("when", "kind"), when.Kind)
	choices := append([]string{"none"}, resource.Subresources...)
	if known && !unsettled(when.Subresource) && !slices.Contains(choices, when.Subresource) && l.mayRunOnFake() {
		l.Add(step.Locate("when", "subresource"), "%s: %s", resource.Kind, yamlfile.Unknown("subresource", when.Subresource, choices))
	}
}
