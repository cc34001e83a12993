package scenario

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"time"

	kjson "sigs.k8s.io/json"

	"github.com/rehearse/rehearse/internal/format/yamlfile"
)

// Step is one line of a scenario: a verb, and the fields that several verbs share.
type Step struct {
	At   Position
	Name string `json:",omitempty"`
	// NoSettle lets the next step race with this one.
	NoSettle bool `json:",omitempty"`
	// Rejected says that the server must refuse an apply, patch or delete.
	Rejected *Rejection `json:",omitempty"`
	// Warns is text that a warning in answer to an apply, patch or delete must hold.
	Warns string `json:",omitempty"`
	// Within is how long an expectation may take to come true. Nil means the backend's default.
	Within *time.Duration `json:",omitempty"`
	// Holds is how long it must then stay true.
	Holds time.Duration `json:",omitempty"`
	// CountFrom is a count that is a variable, such as ${ready}. Expand puts it in the verb's Count.
	CountFrom string `json:",omitempty"`
	// Source places the verb's fields, those beside it too, in their file. It may be nil.
	Source *yamlfile.Node `json:"-"`
	Verb   Verb           `json:"-"`
}

// Verb is what a step does, as far as the file format knows it. Package step holds the verbs.
type Verb interface {
	Traits() Traits
	// Subject is what follows the verb's key when a step is named, such as foo/web.
	Subject() string
	// Expand returns a copy with each value passed through the expander.
	Expand(*Expander) Verb
	// Marshal returns the verb's body as a file spells it, and any fields that must stand beside it.
	Marshal(Step) (body any, beside Fields)
}

// Traits is what a run must know of a step without playing it.
type Traits struct {
	// Acts says that it changes the controller's world, and so is followed by settling.
	Acts bool
	// Expects and Reads say that it only looks: to judge, or to keep a value.
	Expects, Reads bool
	// Prepares says that, standing first, it is played before the controllers start.
	Prepares bool
	// Deletes, Stops, Restores and Upgrades say how it acts.
	Deletes, Stops, Restores, Upgrades bool
	// Applies holds the objects that it creates or updates whole.
	Applies []Manifest
	// Waits is how much time it lets pass.
	Waits time.Duration
	// ReadsPastOf is a kind whose state before the last acting step it needs.
	ReadsPastOf string
	// ReadsLog is text whose lines must be kept, however long the log.
	ReadsLog string
}

// Definition is one line of the table of steps.
type Definition struct {
	Key, Doc string
	// File is the struct that a body is decoded into, and Verb the type that Read makes of it.
	File, Verb reflect.Type
	Read       func(file any, step *Step, r *Reader) Verb
}

var definitions []Definition

// Register sets the steps that there are. Package step calls it as it is initialised.
func Register(all ...Definition) { definitions = all }

// Definitions returns the table of steps.
func Definitions() []Definition { return definitions }

// Bare reports whether the verb's key alone is a whole step, as restart is.
func (d Definition) Bare() bool {
	return reflect.Zero(d.Verb).Interface().(Verb).Traits().Acts && !slices.ContainsFunc(yamlfile.Properties(d.File), func(p yamlfile.Property) bool {
		return p.Required || p.Name == "object"
	})
}

func definitionOf(key string) (Definition, bool) {
	at := slices.IndexFunc(definitions, func(d Definition) bool { return d.Key == key })
	if at < 0 {
		return Definition{}, false
	}
	return definitions[at], true
}

func keys() (all []string) {
	for _, definition := range definitions {
		all = append(all, definition.Key)
	}
	return all
}

// Key returns the step's verb as a file spells it.
func (s Step) Key() string {
	at := slices.IndexFunc(definitions, func(d Definition) bool { return d.Verb == reflect.TypeOf(s.Verb) })
	return definitions[at].Key
}

// Is reports whether a step has a verb of some type.
func Is[V Verb](s Step) bool {
	_, is := s.Verb.(V)
	return is
}

// Acts reports whether the step changes the controller's world, and so is followed by settling.
func (s Step) Acts() bool { return s.Verb.Traits().Acts }

// Upgrades reports whether the step replaces a controller's previous release.
func (s Step) Upgrades() bool { return s.Verb.Traits().Upgrades }

// Expects reports whether the step is an expectation.
func (s Step) Expects() bool { return s.Verb.Traits().Expects }

// String says in a few words what the step does, such as "apply foo/web". It ignores Name.
func (s Step) String() string { return words(s.Key(), s.Verb.Subject()) }

// Rejection describes the refusal that a write must get. Message is a substring.
type Rejection struct {
	Reason  string
	Message string
}

type commonFields Step

// encodedStep is a step on its way to another process.
type encodedStep[Body any] struct {
	commonFields
	Key  string
	Body Body
}

// MarshalJSON names the verb's type.
func (s Step) MarshalJSON() ([]byte, error) {
	return json.Marshal(encodedStep[Verb]{commonFields(s), s.Key(), s.Verb})
}

// UnmarshalJSON keeps whole numbers whole.
func (s *Step) UnmarshalJSON(data []byte) error {
	var encoded encodedStep[json.RawMessage]
	if err := json.Unmarshal(data, &encoded); err != nil {
		return err
	}
	definition, known := definitionOf(encoded.Key)
	if !known {
		return fmt.Errorf("unknown step %q", encoded.Key)
	}
	verb := reflect.New(definition.Verb)
	err := kjson.UnmarshalCaseSensitivePreserveInts(encoded.Body, verb.Interface())
	*s = Step(encoded.commonFields)
	s.Verb = verb.Elem().Interface().(Verb)
	return err
}
