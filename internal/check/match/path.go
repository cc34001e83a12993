package match

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/base/kinds"
	"github.com/rehearse/rehearse/internal/base/kube"
	"github.com/rehearse/rehearse/internal/base/vars"
	"github.com/rehearse/rehearse/internal/history/diff"
)

// element is one step of a path: a field, a list's index, or the item with a field of some value.
type element struct {
	name string
	// value is set in name=value.
	value    string
	selector bool
}

var elementPattern = regexp.MustCompile(`^(?:` +
	`\.?\[(?:"([^"]*)"|'([^']*)'|(\d+))\]` + // ["a.b/c"], ['a.b/c'], [0]
	`|\[(?:\?\(@\.)?([\w-]+)\s*==?\s*["']?([^"'\])]*)["']?\)?\]` + // [type=Ready], [?(@.type=="Ready")]
	`|\[([^\]=]+)\]` + // [a.b/c]
	`|\.?((?:\\\.|[^.\[\]])+))`) // .name, with a\.b

// parsePath reads status.conditions[type=Ready].reason, and the JSONPath that kubectl takes for it.
func parsePath(path string) ([]element, error) {
	rest := strings.TrimSpace(path)
	if strings.HasPrefix(rest, "{") {
		rest = strings.TrimSuffix(rest[1:], "}")
	}
	rest = strings.TrimPrefix(rest, "$")
	var elements []element
	for rest != "" || elements == nil {
		parts := elementPattern.FindStringSubmatch(rest)
		if parts == nil {
			return nil, fmt.Errorf("%q is no path: write it as status.id, spec.ports[0].port or status.conditions[type=Ready].reason", path)
		}
		name := parts[1] + parts[2] + parts[3] + parts[4] + parts[6] + strings.ReplaceAll(parts[7], `\.`, ".")
		elements = append(elements, element{name: name, value: parts[5], selector: parts[4] != ""})
		rest = rest[len(parts[0]):]
	}
	return elements, nil
}

// Field returns the value at a path such as status.id, spec.ports[0].port,
// status.conditions[type=Ready].reason or metadata.labels["app.kubernetes.io/name"].
func Field(object *kube.Object, path string) (any, bool) {
	elements, err := parsePath(path)
	if err != nil {
		return nil, false
	}
	value := follow(withStringData(object), elements)
	return value, value != nil
}

func follow(value any, elements []element) any {
	if len(elements) == 0 {
		return value
	}
	next := elements[0]
	switch value := value.(type) {
	case map[string]any:
		// A key may hold dots, as in data.config.yaml.
		key := next.name
		for i := 1; !next.selector; i++ {
			if found := follow(value[key], elements[i:]); found != nil || i == len(elements) {
				return found
			}
			key += "." + elements[i].name
		}
	case []any:
		index, err := strconv.Atoi(next.name)
		if next.selector {
			index = slices.IndexFunc(value, func(item any) bool {
				fields, _ := item.(map[string]any)
				return fields[next.name] != nil && vars.Format(fields[next.name]) == next.value
			})
		} else if err != nil {
			return nil
		}
		if index >= 0 && index < len(value) {
			return follow(value[index], elements[1:])
		}
	}
	return nil
}

// ValidatePath says what keeps a path from ever naming a field of an object with this schema.
func ValidatePath(schema *kinds.Schema, path string) error {
	_, err := SchemaAt(schema, path)
	return err
}

// SchemaAt describes the field at a path. The error for an unknown field is a Problem.
func SchemaAt(schema *kinds.Schema, path string) (*kinds.Schema, error) {
	elements, err := parsePath(path)
	if err != nil {
		return nil, err
	}
	return descend(schema, "", elements, false)
}

// ValidatePattern is ValidatePath for the path of a waiver, where * stands for any name or item.
func ValidatePattern(schema *kinds.Schema, pattern string) error {
	elements, err := parsePath(pattern)
	if err == nil {
		_, err = descend(schema, "", elements, true)
	}
	return err
}

func descend(schema *kinds.Schema, walked string, elements []element, stars bool) (*kinds.Schema, error) {
	for i, element := range elements {
		_, notIndex := strconv.Atoi(element.name)
		star := stars && element.name == "*"
		switch {
		case schema.Is(kinds.Any), schema.Is(kinds.Map):
			return nil, nil
		case schema.Is(kinds.List) && element.selector:
			if schema = schema.Item(); !hasField(schema, element.name) {
				return nil, unknownField(schema, walked+"[]", element.name)
			}
			walked += "[" + element.name + "=" + element.value + "]"
		case schema.Is(kinds.List) && (notIndex == nil || star):
			schema, walked = schema.Item(), walked+"["+element.name+"]"
		case schema.Is(kinds.List) && stars && (strings.HasPrefix(walked, "status") || strings.HasPrefix(walked, "metadata")):
			return descend(schema.Item(), walked, elements[i:], stars) // There the checks take no heed of order.
		case schema.Is(kinds.List):
			return nil, fmt.Errorf("%s is a list: pick an item, as in %s[0].%s", walked, walked, element.name)
		case !schema.Is(kinds.Object):
			return nil, fmt.Errorf("%s is %s, and has no field %q", walked, schema.Type, element.name)
		case star && !schema.Open:
			for name, field := range schema.Fields {
				if _, err := descend(field.Schema, diff.Field(walked, name), elements[i+1:], stars); err == nil {
					return nil, nil
				}
			}
			return nil, fmt.Errorf("no field that %s stands for has what follows it", diff.Field(walked, "*"))
		case !hasField(schema, element.name):
			return nil, unknownField(schema, walked, element.name)
		default:
			schema, walked = schema.Fields[element.name].Schema, diff.Field(walked, element.name)
		}
	}
	return schema, nil
}

func hasField(schema *kinds.Schema, name string) bool {
	_, known := schema.Field(name)
	return known
}
