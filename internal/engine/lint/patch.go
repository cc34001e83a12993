package lint

import (
	"errors"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	autoscalingv1 "k8s.io/api/autoscaling/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/check/match"
	"github.com/rehearse/rehearse/internal/format/scenario"
	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Patch checks a patch of an object of some kind.
func (l *Linter) Patch(step scenario.Step, resource kube.Resource, subresource string, patchType types.PatchType, body any) {
	schema := l.api.schema(resource)
	if !Unsettled(subresource) && !slices.Contains(resource.Subresources, subresource) && l.MayRunOnFake() {
		if !rejectedAs(step, "NotFound", "MethodNotAllowed") {
			l.Add(step.Locate("subresource"), "%s: %s", resource.Kind, yamlfile.Unknown("subresource", subresource, resource.Subresources))
		}
	} else if subresource == "scale" {
		schema = l.api.kinds.Schema(autoscalingv1.SchemeGroupVersion.WithKind("Scale"))
	}
	fields, _ := body.(map[string]any)
	key := "merge"
	switch patchType {
	case types.JSONPatchType:
		key = "json"
		l.jsonPatch(step, body, schema)
	case types.StrategicMergePatchType:
		if key = "strategic"; l.api.definition(resource.GroupKind()) != nil && !rejectedAs(step, "UnsupportedMediaType") {
			l.Add(step.Locate(key), "a custom resource takes no strategic patch: use merge or json")
		}
		l.Fields(step, key, schema, fields, match.AsStrategicPatch)
	default:
		l.Fields(step, key, schema, fields, match.AsObject)
	}
	l.ignoredPatch(step, key, resource, subresource, body)
}

// ignoredPatch refuses a patch that lies wholly on the wrong side of the status subresource.
func (l *Linter) ignoredPatch(step scenario.Step, key string, resource kube.Resource, subresource string, body any) {
	parts := partsChanged(body)
	if len(parts) != 1 || step.Rejected != nil || !slices.Contains(resource.Subresources, "status") {
		return
	}
	switch at := step.Locate(key, parts[0]); {
	case parts[0] == "status" && subresource == "":
		l.Add(at, "the server ignores this patch of a %s's status: add \"subresource: status\"", resource.Kind)
	case parts[0] == "spec" && subresource == "status":
		l.Add(at, "the server ignores this patch of a %s's spec: drop \"subresource: status\"", resource.Kind)
	}
}

// partsChanged lists the top-level fields that a patch names.
func partsChanged(body any) []string {
	fields, _ := body.(map[string]any)
	parts := slices.Collect(maps.Keys(fields))
	operations, _ := body.([]any)
	for _, operation := range operations {
		fields, _ := operation.(map[string]any)
		pointer, _ := fields["path"].(string)
		part, _, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
		if fields["op"] == "test" {
			return nil // A test has its use on either side.
		}
		parts = append(parts, part)
	}
	slices.Sort(parts)
	return slices.Compact(parts)
}

func (l *Linter) jsonPatch(step scenario.Step, body any, schema *kinds.Schema) {
	operations, _ := body.([]any)
	for i, operation := range operations {
		fields, _ := operation.(map[string]any)
		at := func(path ...string) scenario.Position {
			return step.Locate(append([]string{"json", strconv.Itoa(i)}, path...)...)
		}
		l.pointer(step, at("from"), schema, fields["from"])
		target := &kinds.Schema{Type: kinds.Object, Fields: map[string]kinds.Field{"value": {Schema: l.pointer(step, at("path"), schema, fields["path"])}}}
		for _, problem := range unmeant(step.Rejected, match.Problems(target, map[string]any{"value": fields["value"]}, match.AsObject)) {
			l.Add(at(problem.Path...), "%s", problem.Message)
		}
	}
}

// pointer checks a JSON pointer, and returns the schema of what it points to.
func (l *Linter) pointer(step scenario.Step, at scenario.Position, schema *kinds.Schema, value any) *kinds.Schema {
	pointer, _ := value.(string)
	if Unsettled(pointer) || pointer[0] != '/' {
		return nil
	}
	var path strings.Builder
	for _, token := range strings.Split(pointer, "/")[1:] {
		if token == "-" {
			token = "0"
		}
		path.WriteString(`["` + strings.NewReplacer("~1", "/", "~0", "~", `"`, "'").Replace(token) + `"]`)
	}
	target, err := match.SchemaAt(schema, path.String())
	if problem, unknown := errors.AsType[match.Problem](err); unknown {
		for _, problem := range unmeant(step.Rejected, []match.Problem{problem}) {
			l.Add(at, "%s", problem.Message)
		}
	} else {
		l.Include(at, err)
	}
	return target
}

// rejectedAs reports whether a step says that the server refuses it for one of some reasons.
func rejectedAs(step scenario.Step, reasons ...string) bool {
	return step.Rejected != nil && (slices.Contains(reasons, step.Rejected.Reason) || step.Rejected.Reason == "" && step.Rejected.Message != "")
}

var aboutUnknownFields = regexp.MustCompile(`(?i)unknown|strict|not declared`)

// unmeant returns the problems that a write's rejection is not about. A wrong value may be its
// point. An unknown field would get it rejected whatever its values, so it must be meant in so many words.
func unmeant(rejection *scenario.Rejection, problems []match.Problem) []match.Problem {
	if rejection == nil {
		return problems
	}
	words := strings.FieldsFunc(rejection.Message, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })
	var left []match.Problem
	for _, problem := range problems {
		if problem.Unknown != "" && !slices.Contains(words, problem.Unknown) && !aboutUnknownFields.MatchString(rejection.Message) && !strings.Contains(rejection.Message, "${") {
			problem.Message += " (that alone would get the write rejected; if it is meant, name the field in rejected.message)"
			left = append(left, problem)
		}
	}
	return left
}
