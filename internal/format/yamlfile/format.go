package yamlfile

import (
	"reflect"
	"slices"
	"strings"
	"sync"
)

// Property is a field of a struct that describes a file format. It is declared by tags:
//
//	Cascade string `yaml:"cascade,OPTION..." enum:"background,orphan" doc:"What editors show."`
//
// The decoder and the JSON Schema both read them, so the two agree. The fields of an embedded
// struct count as the outer one's. A field At with no tag receives the place of the map, and a
// field Source its Node.
type Property struct {
	Name string
	Doc  string
	// Enum lists the values of a string, or of the strings in a list. In place of the tag, the field's
	// type may have a method Enum.
	Enum []string
	Type reflect.Type
	// Required is the option "required".
	Required bool
	// Short, the option "short", lets this field's value stand for the whole map.
	Short bool
	// Beside, the option "beside", lets a step's field stand beside its verb.
	Beside bool
	// Shape, the tag "shape", names what a *Node field holds, for the JSON Schema.
	Shape string
	index []int
}

var properties sync.Map // of reflect.Type to []Property

// Properties lists the fields of a format's struct type.
func Properties(format reflect.Type) []Property {
	if known, found := properties.Load(format); found {
		return known.([]Property)
	}
	var list []Property
	for _, field := range reflect.VisibleFields(format) {
		tag, tagged := field.Tag.Lookup("yaml")
		if !tagged {
			continue
		}
		words := strings.Split(tag, ",")
		property := Property{
			Name: words[0], Doc: field.Tag.Get("doc"), Type: field.Type, Shape: field.Tag.Get("shape"), index: field.Index,
			Required: slices.Contains(words[1:], "required"),
			Short:    slices.Contains(words[1:], "short"),
			Beside:   slices.Contains(words[1:], "beside"),
		}
		if enum := field.Tag.Get("enum"); enum != "" {
			property.Enum = strings.Split(enum, ",")
		} else if listed, lists := reflect.Zero(field.Type).Interface().(interface{ Enum() []string }); lists {
			property.Enum = listed.Enum()
		}
		list = append(list, property)
	}
	properties.Store(format, list)
	return list
}

// Names lists the names of properties.
func Names(properties []Property) []string {
	names := make([]string, len(properties))
	for i, property := range properties {
		names[i] = property.Name
	}
	return names
}
