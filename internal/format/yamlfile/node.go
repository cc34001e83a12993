// Package yamlfile reads YAML and JSON files as people save them, within limits, and keeps the
// place of every value so that a mistake can be pointed at.
package yamlfile

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/rehearse/rehearse/internal/base/suggest"
)

// Kind is the shape of a Node.
type Kind int

// The shapes.
const (
	Null Kind = iota
	Scalar
	List
	Map
)

// Node is a value in a file, with aliases and merge keys resolved. Nodes are shared, and never
// changed. The methods that look into a Node take nil for one that is empty.
type Node struct {
	At   Position
	Kind Kind
	// Text is a scalar as it was written, and Value what it means: a string, bool, int64 or float64.
	Text  string
	Value any
	// Plain says that a scalar had no quotes or tag.
	Plain bool
	// Block says that a scalar began with | or >.
	Block bool
	// comment stands where a value was left out.
	comment string
	Items   []*Node
	Fields  []Field
}

// Field is one entry of a map. At is the place of its key.
type Field struct {
	At    Position
	Key   string
	Value *Node
}

// Field finds the entry of a map with the given key.
func (n *Node) Field(key string) (Field, bool) {
	if n != nil {
		for _, field := range n.Fields {
			if field.Key == key {
				return field, true
			}
		}
	}
	return Field{}, false
}

// Get returns the value under a key, or nil.
func (n *Node) Get(key string) *Node {
	field, _ := n.Field(key)
	return field.Value
}

// IsBlank reports whether a value was left out, which YAML reads as it does null.
func (n *Node) IsBlank() bool { return n != nil && n.Kind == Null && n.Text == "" }

// Entries returns the fields of a map.
func (n *Node) Entries() []Field {
	if n == nil {
		return nil
	}
	return n.Fields
}

// Misspells reports whether a map has a misspelling of a key. That is reported as an unknown field,
// and to call the key missing too would be noise.
func (n *Node) Misspells(key string) bool { return n.like(key) != "" }

func (n *Node) like(key string) string {
	for _, field := range n.Entries() {
		if field.Key != key && suggest.Closest(field.Key, []string{key}) != "" {
			return field.Key
		}
	}
	return ""
}

// TextOf returns the text of the scalar under a key, or "".
func (n *Node) TextOf(key string) string {
	if value := n.Get(key); value != nil {
		return value.Text
	}
	return ""
}

// Each returns the items of a list, or any other value but null as a list of one.
func (n *Node) Each() []*Node {
	switch {
	case n == nil || n.Kind == Null:
		return nil
	case n.Kind == List:
		return n.Items
	}
	return []*Node{n}
}

// Locate follows keys and list indexes as far as they lead, and returns the place reached: that of
// the last key or item found, or else fallback.
func (n *Node) Locate(fallback Position, path ...string) Position {
	at := fallback
	for _, element := range path {
		if field, found := n.Field(element); found {
			at, n = field.At, field.Value
		} else if index, err := strconv.Atoi(element); err == nil && index >= 0 && index < len(n.Each()) {
			n = n.Each()[index]
			at = n.At
		} else {
			break
		}
	}
	return at
}

// Walk visits n and all below it. key is that of the nearest entry that holds the node.
func (n *Node) Walk(key string, visit func(key string, node *Node)) {
	if n == nil {
		return
	}
	visit(key, n)
	for _, item := range n.Items {
		item.Walk(key, visit)
	}
	for _, field := range n.Fields {
		field.Value.Walk(field.Key, visit)
	}
}

// Weight is what a node alone counts towards a limit on values. Long text counts as several.
func (n *Node) Weight() int {
	length := len(n.Text)
	for _, field := range n.Fields {
		length += len(field.Key)
	}
	return 1 + length/bytesPerValue
}

// Data returns a fresh copy of the node as unstructured data.
func (n *Node) Data() any {
	switch {
	case n == nil:
		return nil
	case n.Kind == List:
		items := make([]any, len(n.Items))
		for i, item := range n.Items {
			items[i] = item.Data()
		}
		return items
	case n.Kind == Map:
		fields := make(map[string]any, len(n.Fields))
		for _, field := range n.Fields {
			fields[field.Key] = field.Value.Data()
		}
		return fields
	}
	return n.Value
}

// oldBooleans are the words that YAML 1.1, and so kubectl, reads as booleans.
var oldBooleans = map[string]bool{
	"yes": true, "Yes": true, "YES": true, "on": true, "On": true, "ON": true,
	"no": false, "No": false, "NO": false, "off": false, "Off": false, "OFF": false,
}

var leadingZero = regexp.MustCompile(`^[-+]?0[0-9_]+$`)

// Doubt says why YAML readers disagree about a scalar, or why it may not be what was meant, or
// returns "". key is the field that holds it: a file mode is octal beyond doubt.
func (n *Node) Doubt(key string) string {
	if name, value, joined := strings.Cut(clip(key, maxWord), ":"); n.IsBlank() && joined {
		return fmt.Sprintf("%q is one key with no value: put a space after the colon, as in %s: %s", name+":"+value, name, value)
	}
	if n.IsBlank() && len(n.comment) > 1 && !strings.ContainsAny(n.comment, " \t") {
		return fmt.Sprintf("# begins a comment, so %s has no value: write %q in quotes", clip(key, maxWord), clip(n.comment, maxWord))
	}
	if !n.Plain {
		return ""
	}
	if truth, old := oldBooleans[n.Text]; old {
		return fmt.Sprintf("%s is a boolean to kubectl and text to YAML 1.2: write %t, or %q in quotes", n.Text, truth, n.Text)
	}
	if _, isText := n.Value.(string); !isText && key != "mode" && key != "defaultMode" && leadingZero.MatchString(n.Text) {
		return fmt.Sprintf("the leading zero makes %s octal to some YAML readers and decimal to others: drop it, or write %q in quotes", n.Text, n.Text)
	}
	return ""
}

// Describe names what a node is, for a complaint.
func (n *Node) Describe() string {
	switch n.Kind {
	case Null:
		return "nothing"
	case List:
		return "a list"
	case Map:
		return "a map"
	}
	if _, isText := n.Value.(string); isText {
		return strconv.Quote(clip(strings.TrimSpace(n.Text), maxWord))
	}
	return n.Text
}
