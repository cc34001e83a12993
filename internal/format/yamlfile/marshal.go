package yamlfile

import (
	"bytes"
	"cmp"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

// Entry is one key of an Ordered map.
type Entry struct {
	Key   string
	Value any
}

// Ordered is a map that is written in its own order. Other maps are sorted.
type Ordered interface{ Entries() []Entry }

// Marshal writes unstructured data as tidy YAML: short lists and maps on one line, and quotes
// around any text that a YAML reader might take for something else.
func Marshal(data any) ([]byte, error) {
	node, _, err := encode(data, 0)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := yaml.NewEncoder(&out)
	encoder.SetIndent(2)
	if err := encoder.Encode(node); err != nil {
		return nil, err
	}
	if err := encoder.Close(); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}

const lineWidth = 90

// encode also returns how wide the value would be on one line.
func encode(data any, depth int) (node *yaml.Node, width int, err error) {
	var children []any
	node = &yaml.Node{Kind: yaml.MappingNode}
	value := reflect.ValueOf(data)
	switch ordered, isOrdered := data.(Ordered); {
	case isOrdered:
		for _, entry := range ordered.Entries() {
			children = append(children, entry.Key, entry.Value)
		}
	case value.Kind() == reflect.Map:
		keys := value.MapKeys()
		slices.SortFunc(keys, func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) })
		for _, key := range keys {
			children = append(children, key.String(), value.MapIndex(key).Interface())
		}
	case value.Kind() == reflect.Slice:
		node.Kind = yaml.SequenceNode
		for i := range value.Len() {
			children = append(children, value.Index(i).Interface())
		}
	default:
		return encodeScalar(value)
	}
	nested := false
	for _, child := range children {
		encoded, childWidth, err := encode(child, depth+1)
		if err != nil {
			return nil, 0, err
		}
		node.Content, width = append(node.Content, encoded), width+childWidth+2
		nested = nested || encoded.Kind == yaml.MappingNode
	}
	// The top level, its lists of maps and those maps (steps, objects) are always blocks.
	block := depth == 0 || depth == 1 && nested || depth == 2 && node.Kind == yaml.MappingNode
	if !block && width+2*depth <= lineWidth {
		node.Style = yaml.FlowStyle
	}
	return node, width, nil
}

var (
	plainText = regexp.MustCompile(`^[\pL/_]([\pL\pN/_.@=()*'+ -]*[\pL\pN/_.=)*'])?$|^(\d+(h|m|s|ms|Ki|Mi|Gi))+$`)
	keywords  = []string{"true", "false", "null", "yes", "no", "on", "off", "y", "n"}
)

func encodeScalar(value reflect.Value) (node *yaml.Node, width int, err error) {
	node = &yaml.Node{Kind: yaml.ScalarNode}
	switch {
	case !value.IsValid():
		node.Value = "null"
	case value.Kind() == reflect.Bool:
		node.Value = strconv.FormatBool(value.Bool())
	case value.CanInt():
		node.Value = strconv.FormatInt(value.Int(), 10)
	case value.CanFloat():
		node.Value = strconv.FormatFloat(value.Float(), 'g', -1, 64)
	case value.Kind() == reflect.String:
		node.Tag, node.Value = "!!str", value.String()
		if isBlockText(node.Value) {
			node.Style = yaml.LiteralStyle
			return node, lineWidth, nil
		}
		if !plainText.MatchString(node.Value) || slices.Contains(keywords, strings.ToLower(node.Value)) {
			node.Style = yaml.DoubleQuotedStyle
		}
	default:
		return nil, 0, fmt.Errorf("a value of type %s cannot be written as YAML", value.Type())
	}
	return node, len(node.Value), nil
}

// isBlockText reports whether text has several lines, and reads back the same from a | block.
func isBlockText(text string) bool {
	return strings.Contains(text, "\n") && text[0] > ' ' && !strings.HasSuffix(text, "\n\n") &&
		!strings.ContainsFunc(text, func(r rune) bool { return r != '\n' && !unicode.IsPrint(r) })
}
