package strategy

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/structured-merge-diff/v6/value"
)

// Fields returns an object as unstructured data, without its managedFields. Wherever that equals
// similar, which may be nil, it shares similar's values: most writes change little, and so cost
// little. It may share values with the object too.
func Fields(object Object, similar map[string]any) map[string]any {
	c := converters.Get().(*converter)
	c.leftOut = &Meta(object).ManagedFields
	defer func() {
		c.leftOut = nil
		converters.Put(c)
	}()
	if custom, isCustom := object.(*Custom); isCustom {
		metadata, _ := c.convert(reflect.ValueOf(&custom.ObjectMeta), similar["metadata"])
		return custom.With(metadata)
	}
	fields, _ := c.convert(reflect.ValueOf(object), similar)
	return fields.(map[string]any)
}

// EqualFields reports whether two values of unstructured data are the same, in type too.
func EqualFields(a, b any) bool {
	switch a := a.(type) {
	case map[string]any:
		b, isMap := b.(map[string]any)
		return isMap && (reflect.ValueOf(a).UnsafePointer() == reflect.ValueOf(b).UnsafePointer() || maps.EqualFunc(a, b, EqualFields))
	case []any:
		b, isList := b.([]any)
		return isList && slices.EqualFunc(a, b, EqualFields)
	default:
		return a == b
	}
}

// converter gathers the members of maps and lists on a stack, until it knows that they are new.
type converter struct {
	leftOut *[]metav1.ManagedFieldsEntry
	members []member
	plans   map[reflect.Type]*plan
}

type member struct {
	name  string
	value any
}

var converters = sync.Pool{New: func() any { return &converter{plans: map[reflect.Type]*plan{}} }}

// plan says how a struct becomes JSON.
type plan struct {
	marshals bool
	fields   []plannedField
}

type plannedField struct {
	name                string
	index               []int
	omitEmpty, omitZero bool
}

var (
	plans         sync.Map
	marshalerType = reflect.TypeFor[json.Marshaler]()
	timeType      = reflect.TypeFor[metav1.Time]()
)

func (c *converter) plan(goType reflect.Type) *plan {
	if c.plans[goType] == nil {
		known, found := plans.Load(goType)
		if !found {
			known, _ = plans.LoadOrStore(goType, &plan{marshals: reflect.PointerTo(goType).Implements(marshalerType), fields: planFields(goType, nil)})
		}
		c.plans[goType] = known.(*plan)
	}
	return c.plans[goType]
}

func planFields(goType reflect.Type, within []int) (planned []plannedField) {
	for i := range goType.NumField() {
		field, index := goType.Field(i), append(slices.Clone(within), i)
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case !field.IsExported() || name == "-":
		case name == "" && field.Anonymous && field.Type.Kind() == reflect.Struct:
			planned = append(planned, planFields(field.Type, index)...)
		default:
			planned = append(planned, plannedField{
				name: cmp.Or(name, field.Name), index: index, omitEmpty: strings.Contains(options, "omitempty"), omitZero: strings.Contains(options, "omitzero"),
			})
		}
	}
	return planned
}

func (f *plannedField) omits(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Struct:
		return f.omitZero && (v.IsZero() || v.Type() == timeType && timeOf(v).IsZero())
	case reflect.Map, reflect.Slice:
		return f.omitEmpty && v.Len() == 0 || f.omitZero && v.IsNil()
	default:
		return (f.omitEmpty || f.omitZero) && v.IsZero()
	}
}

func timeOf(v reflect.Value) time.Time {
	if v.CanAddr() {
		return v.Addr().Interface().(*metav1.Time).Time
	}
	return v.Interface().(metav1.Time).Time
}

func scalar[T comparable](value T, old any) (any, bool) {
	if was, sameType := old.(T); sameType && was == value {
		return old, true
	}
	return value, false
}

// convert returns old itself, and true, if v converts to the same.
func (c *converter) convert(v reflect.Value, old any) (converted any, same bool) {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return scalar(v.String(), old)
	case kind == reflect.Bool:
		return scalar(v.Bool(), old)
	case v.CanInt():
		return scalar(v.Int(), old)
	case v.CanUint():
		return scalar(int64(v.Uint()), old)
	case v.CanFloat():
		return scalar(v.Float(), old)
	case kind == reflect.Struct:
		return c.convertStruct(v, old)
	case v.IsNil():
		return nil, old == nil
	case kind == reflect.Map:
		return c.convertMap(v, old)
	case kind == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
		return scalar(base64.StdEncoding.EncodeToString(v.Bytes()), old)
	case kind == reflect.Slice:
		return c.convertList(v, old)
	default:
		return c.convert(v.Elem(), old)
	}
}

func (c *converter) convertStruct(v reflect.Value, old any) (any, bool) {
	if v.Type() == timeType && !timeOf(v).IsZero() {
		var buffer [len(time.RFC3339)]byte
		text := timeOf(v).UTC().AppendFormat(buffer[:0], time.RFC3339)
		if was, _ := old.(string); was == string(text) {
			return old, true
		}
		return string(text), false
	}
	plan := c.plan(v.Type())
	if plan.marshals {
		if !v.CanAddr() {
			addressable := reflect.New(v.Type()).Elem()
			addressable.Set(v)
			v = addressable
		}
		converted, _ := value.TypeReflectEntryOf(v.Type()).ToUnstructured(v) // It was decoded, so it encodes.
		if EqualFields(converted, old) {
			return old, true
		}
		return converted, false
	}
	was, _ := old.(map[string]any)
	start, same := len(c.members), true
	for i := range plan.fields {
		field := &plan.fields[i]
		if member := v.FieldByIndex(field.index); !field.omits(member) && !c.leavesOut(field, member) {
			same = c.push(field.name, member, was) && same
		}
	}
	return c.popMap(start, was, same)
}

func (c *converter) leavesOut(field *plannedField, v reflect.Value) bool {
	return field.name == "managedFields" && v.CanAddr() && v.Addr().Interface() == any(c.leftOut)
}

func (c *converter) convertMap(v reflect.Value, old any) (any, bool) {
	was, _ := old.(map[string]any)
	start, same := len(c.members), true
	key, member := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for entries := v.MapRange(); entries.Next(); {
		key.SetIterKey(entries)
		member.SetIterValue(entries)
		same = c.push(key.String(), member, was) && same
	}
	return c.popMap(start, was, same)
}

func (c *converter) push(name string, v reflect.Value, was map[string]any) (same bool) {
	old, found := was[name]
	converted, same := c.convert(v, old)
	c.members = append(c.members, member{name, converted})
	return same && found
}

func (c *converter) popMap(start int, was map[string]any, same bool) (any, bool) {
	defer c.drop(start)
	if same && was != nil && len(was) == len(c.members)-start {
		return was, true
	}
	fields := make(map[string]any, len(c.members)-start)
	for _, member := range c.members[start:] {
		fields[member.name] = member.value
	}
	return fields, false
}

func (c *converter) convertList(v reflect.Value, old any) (any, bool) {
	was, _ := old.([]any)
	start, same := len(c.members), was != nil && len(was) == v.Len()
	defer c.drop(start)
	for i := range v.Len() {
		var oldItem any
		if i < len(was) {
			oldItem = was[i]
		}
		item, sameItem := c.convert(v.Index(i), oldItem)
		c.members, same = append(c.members, member{value: item}), same && sameItem
	}
	if same {
		return old, true
	}
	items := make([]any, v.Len())
	for i := range items {
		items[i] = c.members[start+i].value
	}
	return items, false
}

func (c *converter) drop(start int) {
	clear(c.members[start:])
	c.members = c.members[:start]
}
