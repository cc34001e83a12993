package yamlfile

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Parse returns the documents of a file that are not empty. With an error, it returns those that
// could be read all the same.
func Parse(file string, content []byte, limits Limits) ([]*Node, error) {
	start := Position{File: file, Line: 1, Column: 1}
	if len(content) > limits.Bytes {
		return nil, &Mistake{start, fmt.Sprintf("the file is larger than the limit of %d MiB", limits.Bytes>>20)}
	}
	text := UTF8(content)
	if err := checkText(file, text); err != nil {
		return nil, err
	}
	// The parser builds a whole document before anything can be counted, so estimate first.
	if separators(text) > limits.Values {
		return nil, &Mistake{start, fmt.Sprintf("the file holds more than the limit of %d values", limits.Values)}
	}
	builder := builder{file: file, limit: limits.Values, anchors: map[*yaml.Node]*anchor{}, bangs: loneBangs(file, text)}
	decoder := yaml.NewDecoder(bytes.NewReader(forParser(text)))
	var documents []*Node
	for {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			builder.mistakes.Include(start, syntaxMistake(file, text, err))
			break
		}
		node := builder.build(document.Content[0], 0)
		if builder.stopped {
			return nil, builder.mistakes.Err()
		}
		if node.Kind != Null {
			documents = append(documents, node)
		}
	}
	return documents, builder.mistakes.Err()
}

// separators counts the marks that can begin a value.
func separators(text []byte) int {
	count := 0
	for _, mark := range [...]string{",", "[", "{", "- ", "-\n", ": ", ":\n", "? ", "?\n"} {
		count += bytes.Count(text, []byte(mark))
	}
	return count
}

// loneBangs finds each ! with a space after it, where a value can begin.
func loneBangs(file string, text []byte) map[Position]bool {
	bangs := map[Position]bool{}
	if !bytes.Contains(text, []byte("! ")) {
		return bangs
	}
	at, previous := Position{File: file, Line: 1}, ' '
	for i, character := range string(text) {
		switch at.Column++; {
		case character == '\n':
			at.Line, at.Column, previous = at.Line+1, 0, ':'
		case character == '!' && strings.ContainsRune(":-[,", previous) && bytes.HasPrefix(text[i:], []byte("! ")):
			bangs[at], previous = true, character
		case character != ' ':
			previous = character
		}
	}
	return bangs
}

// builder turns the parser's tree into Nodes.
type builder struct {
	file     string
	limit    int
	mistakes Mistakes
	anchors  map[*yaml.Node]*anchor
	bangs    map[Position]bool
	values   int
	deepest  int
	stopped  bool
}

// anchor is a node that aliases share, with what each use of it adds.
type anchor struct {
	node           *Node
	values, height int
}

func (b *builder) place(source *yaml.Node) Position {
	return Position{File: b.file, Line: source.Line, Column: source.Column}
}

func (b *builder) stop(at Position, format string, args ...any) {
	if !b.stopped {
		b.mistakes.Add(at, format, args...)
	}
	b.stopped = true
}

func (b *builder) count(at Position, values, depth int) {
	b.values += values
	b.deepest = max(b.deepest, depth)
	if b.values > b.limit {
		b.stop(at, "the file holds more than the limit of %d values, with aliases expanded", b.limit)
	}
	if depth > MaxDepth {
		b.stop(at, "the nesting is deeper than the limit of %d levels", MaxDepth)
	}
}

func (b *builder) build(source *yaml.Node, depth int) *Node {
	node := &Node{At: b.place(source)}
	if b.count(node.At, 0, depth); b.stopped {
		return node
	}
	if source.Kind == yaml.AliasNode {
		shared := b.anchors[source.Alias]
		if shared == nil {
			b.stop(node.At, "the alias *%s stands inside its own anchor", source.Value)
			return node
		}
		b.count(node.At, shared.values, depth+shared.height)
		return shared.node
	}
	valuesBefore, deepestBefore := b.values, b.deepest
	b.deepest = depth
	switch source.Kind {
	case yaml.SequenceNode:
		node.Kind, node.Items = List, make([]*Node, len(source.Content))
		for i, item := range source.Content {
			if node.Items[i] = b.build(item, depth+1); b.stopped {
				return node
			}
		}
	case yaml.MappingNode:
		node.Kind, node.Fields = Map, b.fields(source, depth)
	default:
		b.scalar(node, source)
	}
	b.count(node.At, node.Weight(), depth)
	if source.Anchor != "" {
		b.anchors[source] = &anchor{node: node, values: b.values - valuesBefore, height: b.deepest - depth}
	}
	b.deepest = max(b.deepest, deepestBefore)
	return node
}

func (b *builder) fields(source *yaml.Node, depth int) []Field {
	fields := make([]Field, 0, len(source.Content)/2)
	lines := map[string]int{}
	var merged []*Node
	for pair := range slices.Chunk(source.Content, 2) {
		valuesBefore := b.values
		key := b.build(pair[0], depth+1)
		if key.Kind == Scalar {
			b.values = valuesBefore // Keys count with their map.
		}
		value, at := b.build(pair[1], depth+1), b.place(pair[0])
		if value.IsBlank() && pair[1].Kind != yaml.AliasNode {
			value.comment = cmp.Or(pair[0].LineComment, pair[1].LineComment)
		}
		switch line, repeated := lines[key.Text]; {
		case b.stopped:
			return nil
		case pair[0].Tag == "!!merge":
			merged = append(merged, value.Each()...)
		case key.Kind == List || key.Kind == Map:
			b.mistakes.Add(at, "a key must be text, not %s; is this a template that is still to be rendered?", key.Describe())
		case repeated:
			b.mistakes.Add(at, "duplicate key %q, first set on line %d", clip(key.Text, maxWord), line)
		default:
			lines[key.Text] = at.Line
			fields = append(fields, Field{At: at, Key: key.Text, Value: value})
		}
	}
	for _, other := range merged {
		if other.Kind != Map {
			b.mistakes.Add(b.place(source), "<< merges maps, not %s", other.Describe())
		}
		for _, field := range other.Fields {
			if _, set := lines[field.Key]; !set {
				lines[field.Key] = field.At.Line
				fields = append(fields, field)
			}
		}
	}
	return fields
}

func (b *builder) scalar(node *Node, source *yaml.Node) {
	node.Kind, node.Text, node.Value, node.Plain = Scalar, source.Value, source.Value, source.Style == 0
	node.Block = source.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0
	tag := source.ShortTag()
	if b.bangs[node.At] {
		tag = "!" // The parser drops a lone !, which would turn a CEL expression into its opposite.
	}
	switch tag {
	case "!!null":
		node.Kind, node.Value = Null, nil
	case "!!bool", "!!int", "!!float":
		var value any
		if err := source.Decode(&value); err != nil {
			b.mistakes.Add(node.At, "%s is not a valid %s", node.Describe(), tag)
			return
		}
		switch value := value.(type) {
		case int:
			node.Value = int64(value)
		case uint64:
			node.Value = float64(value)
		case float64:
			if math.IsInf(value, 0) || math.IsNaN(value) {
				b.mistakes.Add(node.At, "JSON has no number %s: write %q in quotes if it is text", node.Text, node.Text)
			} else if node.Value = value; value == math.Trunc(value) && math.Abs(value) < math.MaxInt64 {
				node.Value = int64(value) // as it would be after a trip through JSON
			}
		default:
			node.Value = value
		}
	case "!!str", "!!timestamp", "!!binary", "!!merge":
	default:
		node.Text = tag + " " + node.Text
		b.mistakes.Add(node.At, "YAML reads %s as a tag: put text that begins with ! in quotes", tag)
	}
}
