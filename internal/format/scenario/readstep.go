package scenario

import (
	"reflect"
	"slices"
	"strings"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// step reads one step. It is not known when its verb is not.
func (r *Reader) step(node *yamlfile.Node) (step Step, known bool) {
	if definition, found := definitionOf(node.Text); found && node.Kind == yamlfile.Scalar && definition.Bare() {
		node = &yamlfile.Node{At: node.At, Kind: yamlfile.Map, Fields: []yamlfile.Field{{At: node.At, Key: node.Text, Value: &yamlfile.Node{At: node.At}}}}
	}
	verb, definition, known := r.verb(node)
	if !known {
		return Step{}, false
	}
	step, before := Step{At: node.At}, r.Added()
	if name := node.Get("name"); name != nil {
		yamlfile.Decode(name, "name", &step.Name, r.Mistakes)
	}
	step.Source = r.body(node, verb, definition.File)
	file := reflect.New(definition.File).Interface()
	yamlfile.Decode(step.Source, verb.Key, file, r.Mistakes)
	r.misread = r.Added() > before
	if step.Source.Kind != yamlfile.Map {
		return Step{}, false
	}
	for _, field := range step.Source.Fields {
		if field.Key == "match" || field.Key == "labels" {
			r.checkPattern(field)
		}
		switch {
		case field.Key == "name" && verb.Key != "mock", field.Key == "objects":
		case field.Key == "match", verb.Key == "patch" && slices.Contains([]string{"merge", "json", "strategic"}, field.Key):
			r.checkObjectVariables(field.Value, field.Key == "match")
		default:
			r.checkVariables(field.Value, verb.Key == "mock")
		}
	}
	step.Verb = definition.Read(file, &step, r)
	step.Verb.Expand(&Expander{step: step, mistakes: r.Mistakes})
	return step, true
}

// checkPattern refuses the slips with which a match or a selector would ask for less than it seems to.
func (r *Reader) checkPattern(field yamlfile.Field) {
	if field.Key == "labels" && field.Value.IsBlank() {
		r.Add(field.At, "labels has no value, and so would select every object: name some, or leave it out")
	}
	if field.Key == "match" && field.Value.Kind == yamlfile.Map {
		yamlfile.CheckBlanks(field.Value, r.Mistakes)
	}
	field.Value.Walk("", func(_ string, node *yamlfile.Node) {
		for _, entry := range node.Fields {
			r.checkVariables(&yamlfile.Node{At: entry.At, Kind: yamlfile.Scalar, Text: entry.Key}, false)
		}
	})
}

// verb finds the one verb of a step, and its definition.
func (r *Reader) verb(node *yamlfile.Node) (verb yamlfile.Field, definition Definition, found bool) {
	names := keys()
	for _, field := range node.Fields {
		switch index := slices.Index(names, field.Key); {
		case index < 0:
		case found:
			r.Add(field.At, "a step has one verb, and this one has %s already: begin a new step with \"- %s:\"", verb.Key, field.Key)
			return verb, definition, false
		default:
			verb, definition, found = field, definitions[index], true
		}
	}
	if found || r.Full() {
		return verb, definition, found
	}
	for _, field := range node.Fields {
		if !slices.ContainsFunc(definitions, func(d Definition) bool { return standsBeside(d.File, field.Key) }) {
			r.Add(field.At, "%s", yamlfile.Unknown("step", field.Key, names))
			return verb, definition, false
		}
	}
	if node.Kind == yamlfile.Scalar {
		r.Add(node.At, "a step is a verb, a colon and its body, such as \"wait: 5s\", not %s", node.Describe())
	} else {
		r.Add(node.At, "the step has no verb; choose from %s", strings.Join(names, ", "))
	}
	return verb, definition, false
}

func standsBeside(format reflect.Type, key string) bool {
	return slices.ContainsFunc(yamlfile.Properties(format), func(property yamlfile.Property) bool {
		return property.Beside && property.Name == key
	})
}

// body returns the verb's body as a map, with the fields that stand beside the verb moved into it.
func (r *Reader) body(step *yamlfile.Node, verb yamlfile.Field, format reflect.Type) *yamlfile.Node {
	body := *yamlfile.Widen(verb.Value, format)
	if verb.Key == "apply" && len(body.Fields) > 0 && (body.Get("objects") == nil || body.Get("kind") != nil) {
		body = widenObject(&body)
	}
	body.At, body.Fields = verb.At, slices.Clone(body.Fields)
	properties := yamlfile.Properties(format)
	for _, field := range step.Fields {
		switch {
		case r.Full(), field.Key == verb.Key, strings.HasPrefix(field.Key, "x-"):
		case field.Key != "name" && !slices.Contains(yamlfile.Names(properties), field.Key):
			beside := slices.DeleteFunc(slices.Clone(properties), func(property yamlfile.Property) bool { return !property.Beside || property.Name == "name" })
			r.Add(field.At, "beside %s: %s", verb.Key, yamlfile.Unknown("field", field.Key, append(yamlfile.Names(beside), "name")))
		case !standsBeside(format, field.Key):
			if field.Key != "name" {
				r.Add(field.At, "%s belongs inside %s: indent it further", field.Key, verb.Key)
				body.Fields = append(body.Fields, field)
			}
		case body.Get(field.Key) != nil:
			r.Add(field.At, "%s is set both beside %s and inside it", field.Key, verb.Key)
		case field.Key != "name":
			body.Fields = append(body.Fields, field)
		}
	}
	return &body
}

// InsideApply lists the fields of the step that may stand inside the one object of an apply.
var InsideApply = []string{"settle", "rejected", "warns"}

// widenObject makes the body of an apply from one object, and the step's fields that stand in it.
func widenObject(object *yamlfile.Node) yamlfile.Node {
	body := yamlfile.Node{Kind: yamlfile.Map, Fields: []yamlfile.Field{{At: object.At, Key: "objects", Value: without(object, InsideApply...)}}}
	for _, key := range InsideApply {
		if field, found := object.Field(key); found {
			body.Fields = append(body.Fields, field)
		}
	}
	return body
}

// Locate returns the place of one of the fields of the step's verb, or else that of the step.
func (s Step) Locate(path ...string) Position { return s.Source.Locate(s.At, path...) }
