// Package vars replaces ${NAME} in text and in unstructured data.
//
// $${ stands for a literal ${. Names nest, as in ${uid:foo/${name}}. ${string:NAME} is the value
// of NAME as text, whatever its type.
package vars

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
)

// Lookup gives the value of a name: text, or any other value that JSON can hold.
type Lookup = func(name string) (value any, known bool, err error)

// AsText stands before a name to ask for its value as text.
const AsText = "string:"

const (
	maxText    = 4 << 20
	maxNesting = 8
)

// Env is the Lookup of env.NAME, a variable of the caller's environment. One that is unset is an error.
func Env(name string) (any, bool, error) {
	variable, found := strings.CutPrefix(name, "env.")
	if !found {
		return nil, false, nil
	}
	value, set := os.LookupEnv(variable)
	if !set {
		return nil, false, fmt.Errorf("the environment variable %s is not set", variable)
	}
	return value, true, nil
}

// Escape makes text stand for itself.
func Escape(text string) string { return strings.ReplaceAll(text, "${", "$${") }

// Text replaces every variable in text. An unknown name is an error.
func Text(text string, lookup Lookup) (string, error) {
	return replace(text, "${", func(name string) (any, bool, error) {
		value, known, err := lookup(name)
		if !known && err == nil {
			err = fmt.Errorf("unknown variable ${%s}", name)
		}
		return value, known, err
	})
}

// Known replaces the variables that lookup knows, and takes the others for plain text.
func Known(text string, lookup Lookup) (string, error) { return replace(text, "${", lookup) }

// Partial replaces the variables that lookup knows, and leaves the others, and $${, for a later pass.
func Partial(text string, lookup Lookup) (string, error) { return replace(text, "$${", lookup) }

// Names lists the variables in text, inner ones first.
func Names(text string) []string {
	var names []string
	_, _ = Partial(text, func(name string) (any, bool, error) { // A lookup that knows nothing cannot fail.
		names = append(names, name)
		return nil, false, nil
	})
	return names
}

// Sample returns text with a letter for each variable, to judge the text around them.
func Sample(text string) string {
	sample, _ := Known(text, func(string) (any, bool, error) { return "x", true, nil }) // It only shrinks the text.
	return sample
}

// Only returns the name in a text that is one variable and nothing else.
func Only(text string) (name string, found bool) {
	if !strings.HasPrefix(text, "${") || strings.IndexByte(text, '}') != len(text)-1 {
		return "", false
	}
	name = text[2 : len(text)-1]
	return name, !strings.Contains(name, "${")
}

// Data returns a copy of unstructured data with replaceText, Known or Partial, applied to its keys
// and strings. A string that is one variable takes that variable's type.
func Data(data any, lookup Lookup, replaceText func(string, Lookup) (string, error)) (any, error) {
	switch data := data.(type) {
	case string:
		if name, only := Only(data); only && !strings.HasPrefix(name, AsText) {
			value, known, err := lookup(name)
			if err != nil || known {
				return MapText(value, strings.Clone), err
			}
			return data, nil
		}
		return replaceText(data, lookup)
	case []any:
		items := make([]any, len(data))
		for i, item := range data {
			var err error
			if items[i], err = Data(item, lookup, replaceText); err != nil {
				return nil, err
			}
		}
		return items, nil
	case map[string]any:
		fields := make(map[string]any, len(data))
		for _, key := range slices.Sorted(maps.Keys(data)) {
			name, err := replaceText(key, lookup)
			if err != nil {
				return nil, err
			}
			if fields[name], err = Data(data[key], lookup, replaceText); err != nil {
				return nil, err
			}
		}
		return fields, nil
	}
	return data, nil
}

// EscapeData returns a copy of unstructured data in which every key and string stands for itself.
func EscapeData(data any) any { return MapText(data, Escape) }

// MapText returns a copy of unstructured data with every key and string passed through a function.
func MapText(value any, edit func(string) string) any {
	switch value := value.(type) {
	case string:
		return edit(value)
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = MapText(item, edit)
		}
		return items
	case map[string]any:
		fields := make(map[string]any, len(value))
		for key, field := range value {
			fields[edit(key)] = MapText(field, edit)
		}
		return fields
	case int:
		return int64(value)
	}
	return value
}

// replace scans text once, writing escaped for each $${. What it inserts is never scanned.
func replace(text, escaped string, lookup Lookup) (string, error) {
	if !strings.Contains(text, "${") {
		return text, nil
	}
	out := make([]byte, 0, len(text))
	var open []int // where in out each unclosed ${ begins
	for i := 0; i < len(text); i++ {
		switch {
		case strings.HasPrefix(text[i:], "$${"):
			out, open, i = append(out, escaped...), nil, i+2
		case strings.HasPrefix(text[i:], "${") && len(open) < maxNesting:
			open = append(open, len(out))
			out, i = append(out, "${"...), i+1
		case text[i] == '}' && len(open) > 0:
			start := open[len(open)-1]
			open = open[:len(open)-1]
			value, known, err := lookup(strings.TrimPrefix(string(out[start+2:]), AsText))
			switch {
			case err != nil:
				return "", err
			case !known:
				out = append(out, '}')
			default:
				if out = append(out[:start], Format(value)...); len(out) > len(text)+maxText {
					return "", errors.New("the variables in this text add more than the limit of 4 MiB")
				}
			}
		case text[i] == '\n':
			out, open = append(out, '\n'), nil
		default:
			out = append(out, text[i])
		}
	}
	return string(out), nil
}

// Format spells a value as it appears inside text: a string as it is, anything else as JSON.
func Format(value any) string {
	if text, isText := value.(string); isText {
		return text
	}
	return JSON(value)
}

// JSON spells unstructured data on one line, for people to read.
func JSON(value any) string {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return fmt.Sprint(value)
	}
	return strings.TrimSuffix(buffer.String(), "\n")
}
