package lint

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/rehearse/rehearse/internal/kinds"
	"github.com/rehearse/rehearse/internal/match"
	"github.com/rehearse/rehearse/internal/mock"
	"github.com/rehearse/rehearse/internal/scenario"
	"github.com/rehearse/rehearse/internal/yamlfile"
)

func (l *linter) step(step scenario.Step) {
	switch {
	case step.Apply != nil:
		purpose := applied
		if step.Rejected != nil {
			purpose = refused
		}
		for _, manifest := range step.Apply {
			l.manifest(manifest, purpose)
		}
	case step.Patch != nil:
		l.patch(step)
	case step.Delete != nil:
		l.ref(step, &step.Delete.Object)
	case step.Expect != nil:
		l.expect(step)
	case step.ExpectGone != nil:
		l.gone(step)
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

// gone refuses a slip of case in a name, with which the step could never fail.
func (l *linter) gone(step scenario.Step) {
	resource, known := l.ref(step, step.ExpectGone)
	name := step.ExpectGone.Name
	// Some other built-in kinds, such as roles, take any name.
	lowerOnly := l.api.definition(resource.GroupKind()) != nil || slices.Contains([]string{"", "apps", "batch"}, resource.Group) && resource.Kind != "Event"
	if lower := strings.ToLower(name); known && lowerOnly && lower != name && validation.IsDNS1123Subdomain(lower) == nil {
		l.Add(step.Locate("object"), "no %s can be named %q, so this checks nothing; did you mean %q?", resource.Kind, name, lower)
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
	for _, problem := range match.Problems(schema, fields, use) {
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
	for key, value := range expect.Labels {
		if _, err := labels.ValidatedSelectorFromSet(labels.Set{key: value}); err != nil && !unsettled(key+value) {
			l.Add(step.Locate("labels", key), "no object can have the label %s=%s", key, value)
		}
	}
	if expect.Unchanged && !l.acted {
		l.Add(step.Locate("unchanged"), "unchanged compares with the time before the last acting step, and none comes before this one")
	}
}

func (l *linter) patch(step scenario.Step) {
	patch := step.Patch
	resource, known := l.ref(step, &patch.Object)
	if !known || step.Rejected != nil {
		return
	}
	schema := l.api.schema(resource)
	if !unsettled(patch.Subresource) && !slices.Contains(resource.Subresources, patch.Subresource) && l.mayRunOnFake() {
		l.Add(step.Locate("subresource"), "%s: %s", resource.Kind, yamlfile.Unknown("subresource", patch.Subresource, resource.Subresources))
	} else if patch.Subresource == "scale" {
		schema = l.api.kinds.Schema(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	}
	fields, _ := patch.Body.(map[string]any)
	key := "merge"
	switch patch.Type {
	case types.JSONPatchType:
		l.jsonPatch(step, schema)
	case types.StrategicMergePatchType:
		if key = "strategic"; l.api.definition(resource.GroupKind()) != nil {
			l.Add(step.Locate(key), "a custom resource takes no strategic patch: use merge or json")
		}
		l.fields(step, key, schema, fields, match.AsStrategicPatch)
	default:
		l.fields(step, key, schema, fields, match.AsObject)
	}
	if len(fields) == 1 && fields["status"] != nil && patch.Subresource == "" && slices.Contains(resource.Subresources, "status") {
		l.Add(step.Locate(key, "status"), "the server ignores this patch of a %s's status: add \"subresource: status\"", resource.Kind)
	}
}

func (l *linter) jsonPatch(step scenario.Step, schema *kinds.Schema) {
	operations, _ := step.Patch.Body.([]any)
	for i, operation := range operations {
		fields, _ := operation.(map[string]any)
		pointer, _ := fields["path"].(string)
		if unsettled(pointer) || pointer[0] != '/' {
			continue
		}
		var path strings.Builder
		for _, token := range strings.Split(pointer, "/")[1:] {
			if token == "-" {
				token = "0"
			}
			path.WriteString(`["` + strings.NewReplacer("~1", "/", "~0", "~", `"`, "'").Replace(token) + `"]`)
		}
		l.Include(step.Locate("json", strconv.Itoa(i), "path"), match.ValidatePath(schema, path.String()))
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
