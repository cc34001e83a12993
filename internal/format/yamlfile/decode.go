package yamlfile

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rehearse/rehearse/internal/base/suggest"
	"github.com/rehearse/rehearse/internal/base/vars"
)

// Decode fills the struct that target points to, as far as it can, and records every mistake. See
// Property for the tags. what names the node in messages.
//
// A slice takes one value or a list. A string takes any scalar, as it was written. A *Node takes
// anything. A field of type any or map[string]any takes unstructured data. A key that begins with
// x- is passed over: it is a place for anchors.
func Decode(node *Node, what string, target any, mistakes *Mistakes) {
	decoder{mistakes}.value(node, Property{Name: what}, reflect.ValueOf(target).Elem())
}

// CheckDoubts records each scalar below node whose type is in doubt.
func CheckDoubts(node *Node, mistakes *Mistakes) {
	node.Walk("", func(key string, node *Node) {
		if doubt := node.Doubt(key); doubt != "" {
			mistakes.Add(node.At, "%s", doubt)
		}
	})
}

// CheckBlanks records each value in a pattern that was left out, and so would stand for an absent field.
func CheckBlanks(node *Node, mistakes *Mistakes) {
	node.Walk("", func(key string, node *Node) {
		if node.IsBlank() {
			mistakes.Add(node.At, "%s", cmp.Or(node.Doubt(key), clip(key, maxWord)+" has no value: give it one, or write null to expect that it is absent"))
		}
	})
}

type decoder struct{ *Mistakes }

func (d decoder) mismatch(node *Node, property Property, want string) {
	d.Add(node.At, "%s takes %s, not %s", property.Name, want, node.Describe())
}

func (d decoder) value(node *Node, property Property, target reflect.Value) {
	switch target.Interface().(type) {
	case *Node:
		target.Set(reflect.ValueOf(node))
		return
	case time.Duration:
		d.duration(node, property, target)
		return
	case map[string]any:
		if node.Kind != Map {
			d.mismatch(node, property, "a map")
			return
		}
		d.data(node, target)
		return
	}
	switch target.Kind() {
	case reflect.Interface:
		d.data(node, target)
	case reflect.Pointer:
		target.Set(reflect.New(target.Type().Elem()))
		d.value(node, property, target.Elem())
	case reflect.Struct:
		d.fields(node, property, target)
	case reflect.Slice:
		for _, item := range node.Each() {
			target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
			d.value(item, property, target.Index(target.Len()-1))
		}
	case reflect.Map:
		d.entries(node, property, target)
	case reflect.String:
		d.text(node, property, target)
	case reflect.Bool:
		d.boolean(node, property, target)
	case reflect.Int, reflect.Int64:
		d.integer(node, property, target)
	default:
		panic(fmt.Sprintf("yamlfile: a format cannot have a field of type %s", target.Type()))
	}
}

func (d decoder) data(node *Node, target reflect.Value) {
	CheckDoubts(node, d.Mistakes)
	if data := node.Data(); data != nil {
		target.Set(reflect.ValueOf(data))
	}
}

// Widen turns the short form of a format into its map. Nothing at all is an empty map.
func Widen(node *Node, format reflect.Type) *Node {
	if node.Kind == Null {
		return &Node{At: node.At, Kind: Map}
	}
	for _, property := range Properties(format) {
		if property.Short && node.Kind != Map {
			return &Node{At: node.At, Kind: Map, Fields: []Field{{At: node.At, Key: property.Name, Value: node}}}
		}
	}
	return node
}

func (d decoder) fields(node *Node, outer Property, target reflect.Value) {
	node = Widen(node, target.Type())
	if at := target.FieldByName("At"); at.IsValid() {
		at.Set(reflect.ValueOf(node.At))
	}
	if source := target.FieldByName("Source"); source.IsValid() {
		source.Set(reflect.ValueOf(node))
	}
	properties := Properties(target.Type())
	if node.Kind != Map {
		d.mismatch(node, outer, "a map ("+strings.Join(Names(properties), ", ")+")")
		return
	}
	var misspelt []string
	for _, field := range node.Fields {
		index := slices.IndexFunc(properties, func(property Property) bool { return property.Name == field.Key })
		switch {
		case d.Full():
			return
		case index >= 0:
			property := properties[index]
			if property.Short && field.At == field.Value.At {
				property.Name = outer.Name // Widen made this key, so the user never wrote it.
			}
			d.field(field, property, target.FieldByIndex(property.index))
		case !strings.HasPrefix(field.Key, "x-"):
			d.Add(field.At, "%s: %s", outer.Name, Unknown("field", field.Key, Names(properties)))
			misspelt = append(misspelt, suggest.Closest(field.Key, Names(properties)))
		}
	}
	for _, property := range properties {
		if property.Required && node.Get(property.Name) == nil && !slices.Contains(misspelt, property.Name) {
			d.Add(node.At, "%s needs %q", outer.Name, property.Name)
		}
	}
}

// field takes a key with no value for an empty list or map, and otherwise for a mistake: left out
// in silence, it could make an expectation check less than its writer meant.
func (d decoder) field(field Field, property Property, target reflect.Value) {
	value := field.Value
	empty := value.Kind == Null || value.Kind == Scalar && value.Text == "" || value.Kind == List && len(value.Items) == 0
	if property.Required && empty {
		d.Add(field.At, "%s is empty", property.Name)
		return
	}
	d.value(value, property, target)
}

func (d decoder) entries(node *Node, property Property, target reflect.Value) {
	if node.Kind != Map && node.Kind != Null {
		d.mismatch(node, property, "a map")
	}
	for _, field := range node.Fields {
		if target.IsNil() {
			target.Set(reflect.MakeMap(target.Type()))
		}
		entry := reflect.New(target.Type().Elem()).Elem()
		d.value(field.Value, Property{Name: clip(field.Key, maxWord)}, entry)
		target.SetMapIndex(reflect.ValueOf(field.Key), entry)
	}
}

func (d decoder) text(node *Node, property Property, target reflect.Value) {
	if node.Kind != Scalar {
		d.mismatch(node, property, "text")
		return
	}
	text := node.Text
	if property.Enum != nil {
		index := slices.IndexFunc(property.Enum, func(choice string) bool { return strings.EqualFold(choice, text) })
		if index < 0 {
			d.Add(node.At, "%s: %s", property.Name, Unknown("value", text, property.Enum))
			return
		}
		text = property.Enum[index]
	}
	target.SetString(text)
}

// setting returns the text of a scalar that is needed while loading, with ${env.NAME} replaced.
func (d decoder) setting(node *Node) (string, bool) {
	text, err := vars.Partial(node.Text, vars.Env)
	d.Include(node.At, err)
	return text, err == nil
}

func (d decoder) boolean(node *Node, property Property, target reflect.Value) {
	text, read := d.setting(node)
	truth, known := oldBooleans[text]
	if !known {
		truth = strings.EqualFold(text, "true")
	}
	if read && !known && !truth && !strings.EqualFold(text, "false") {
		d.mismatch(node, property, "true or false")
	}
	target.SetBool(truth)
}

func (d decoder) integer(node *Node, property Property, target reflect.Value) {
	if leadingZero.MatchString(node.Text) && node.Plain {
		CheckDoubts(node, d.Mistakes)
		return
	}
	number, isNumber := node.Value.(int64)
	if !isNumber {
		text, read := d.setting(node)
		var err error
		if number, err = strconv.ParseInt(text, 10, 64); err != nil {
			if read {
				d.mismatch(node, property, "a whole number")
			}
			return
		}
	}
	if target.Kind() == reflect.Int && (number < 0 || number > math.MaxInt32) {
		d.mismatch(node, property, fmt.Sprintf("a number from 0 to %d", math.MaxInt32))
		return
	}
	target.SetInt(number)
}

var days = regexp.MustCompile(`^(\d{1,4})d(.*)$`)

func (d decoder) duration(node *Node, property Property, target reflect.Value) {
	text, read := d.setting(node)
	if !read {
		return
	}
	text = strings.ReplaceAll(text, " ", "")
	if parts := days.FindStringSubmatch(text); parts != nil {
		count, _ := strconv.Atoi(parts[1])
		text = strconv.Itoa(24*count) + "h" + parts[2]
	}
	duration, err := time.ParseDuration(text)
	if err != nil || duration < 0 {
		d.mismatch(node, property, "a duration with its unit, such as 500ms, 30s, 5m, 2h or 7d")
		return
	}
	target.SetInt(int64(duration))
}
