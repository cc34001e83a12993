package kinds

// Type is what a field holds.
type Type int

// The types. An Object has named fields, and a Map has keys of the user's choosing.
const (
	Any Type = iota
	Object
	Map
	List
	String
	Integer
	Number
	Boolean
	Quantity
	IntOrString
)

func (t Type) String() string {
	return [...]string{
		Any: "anything", Object: "a map", Map: "a map", List: "a list", String: "text", Integer: "a whole number",
		Number: "a number", Boolean: "true or false", Quantity: "a quantity", IntOrString: "a whole number or text",
	}[t]
}

// Schema describes a value. It is shared and never changed. A nil Schema allows anything.
type Schema struct {
	Type Type
	// Fields are those of an Object, which may have others too if it is Open.
	Fields map[string]Field
	Open   bool
	// Element describes the items of a List, or the values of a Map.
	Element *Schema
	// Keys are the fields that tell the items of a List apart.
	Keys []string
	// Set marks a List whose order means nothing.
	Set bool
	// Enum lists the values of a String that has only a few.
	Enum []string
	// AlwaysText marks a Quantity that the server spells as text, even when it was given as a number.
	AlwaysText bool
}

// Field is one field of an Object.
type Field struct {
	Schema *Schema
	// OmitsZero says that the server leaves out 0, false and "", so that absent is how they are spelt.
	OmitsZero bool
	// Always says that the server writes this Object even when it is empty.
	Always bool
}

// Is reports whether the schema is of the given type.
func (s *Schema) Is(t Type) bool {
	if s == nil {
		return t == Any
	}
	return s.Type == t
}

// Field finds a field of an Object, or an entry of a Map.
func (s *Schema) Field(name string) (field Field, known bool) {
	switch {
	case s.Is(Any):
		return Field{}, true
	case s.Type == Map:
		return Field{Schema: s.Element}, true
	}
	field, known = s.Fields[name]
	return field, known || s.Open
}

// Item describes the items of a List.
func (s *Schema) Item() *Schema {
	if s.Is(List) {
		return s.Element
	}
	return nil
}
